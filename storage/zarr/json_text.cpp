#include "storage/zarr/json_text.hpp"

#include "core/base/fail.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <limits>

namespace shoal {
namespace {

using Json = nlohmann::json;

// The library's parser knows no NaN or Infinity. So each becomes a number of the same length with a capital E, and
// every true number gets a small one.
constexpr std::string_view nan_stand_in = "0E0";
constexpr std::string_view infinity_stand_in = "1E000000";

std::string with_stand_ins(std::string_view text) {
  std::string result(text);
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      is_in_string = !is_in_string;
    } else if (is_in_string) {
      if (text[at] == '\\') ++at;
    } else if (text[at] == 'E' && at > 0 && text[at - 1] >= '0' && text[at - 1] <= '9') {
      result[at] = 'e';
    } else if (text.substr(at).starts_with("NaN")) {
      nan_stand_in.copy(&result[at], nan_stand_in.size());
    } else if (text.substr(at).starts_with("Infinity")) {
      infinity_stand_in.copy(&result[at], infinity_stand_in.size());
    }
  }
  return result;
}

// Takes the parser's events.
class TreeBuilder {
 public:
  explicit TreeBuilder(Json& root) : next_(&root) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, std::string_view spelling) {
    if (spelling.find('E') == std::string_view::npos) return add(value);
    if (spelling == nan_stand_in) return add(std::numeric_limits<double>::quiet_NaN());
    return spelling.substr(value < 0 ? 1 : 0) == infinity_stand_in &&
           add(value * std::numeric_limits<double>::infinity());
  }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(Json::binary_t&) { return false; }
  bool start_object(std::size_t) { return open(Json::object()); }
  bool start_array(std::size_t) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    next_ = &(*open_.back())[name];
    return true;
  }
  static bool parse_error(std::size_t position, const std::string&, const Json::exception&) {
    fail(Errc::invalid_argument, "it is not valid JSON, at byte {}", position);
  }

 private:
  bool add(Json value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    return true;
  }

  bool open(Json empty) {
    if (open_.size() == max_json_depth) {
      fail(Errc::invalid_argument, "its JSON is nested deeper than the limit of {} levels", max_json_depth);
    }
    add(std::move(empty));
    open_.push_back(next_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json* next_;
  std::vector<Json*> open_;
};

void append_json(std::string& text, const Json& value) {
  if (value.is_structured()) {
    text += value.is_object() ? '{' : '[';
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (item != value.begin()) text += ',';
      if (value.is_object()) {
        append_json(text, item.key());
        text += ':';
      }
      append_json(text, *item);
    }
    text += value.is_object() ? '}' : ']';
  } else if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    const auto number = value.get<double>();
    text += std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
  } else {
    text += value.dump(-1, ' ', true, Json::error_handler_t::replace);
  }
}

}  // namespace

Json parse_json(std::string_view text) {
  if (std::ssize(text) > max_json_bytes) {
    fail(Errc::invalid_argument, "its JSON is longer than the limit of {} MiB", max_json_bytes >> 20);
  }
  Json root;
  TreeBuilder builder(root);
  if (!Json::sax_parse(with_stand_ins(text), &builder)) fail(Errc::invalid_argument, "it is not valid JSON");
  return root;
}

std::string format_json(const Json& value) {
  std::string text;
  append_json(text, value);
  return text;
}

}  // namespace shoal
