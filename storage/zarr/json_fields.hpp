// Reads the fields of Zarr's metadata. Each refusal is Errc::invalid_argument, and names the field.
#pragma once

#include "core/base/fail.hpp"
#include "core/ir/dims.hpp"
#include "storage/zarr/json_text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <optional>

namespace shoal::json_fields {

using Json = nlohmann::json;

// For a message: escaped, and cut short if it is long.
inline std::string shown(const Json& value) {
  const auto text = format_json(value);
  return text.size() <= 100 ? text : text.substr(0, 100) + "...";
}

// JSON's null, if there is no such field or `object` is no object.
inline const Json& field(const Json& object, std::string_view name) {
  static const Json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

[[noreturn]] inline void refuse_field(const Json& object, std::string_view name, std::string_view wanted) {
  if (!object.contains(name)) fail(Errc::invalid_argument, "the field {:?} is missing", name);
  fail(Errc::invalid_argument, "the field {:?} is {}, but must be {}", name, shown(field(object, name)), wanted);
}

inline std::optional<std::int64_t> integer_in(const Json& value, std::int64_t least, std::int64_t most) {
  if (!value.is_number_integer()) return {};
  const auto number = value.get<std::int64_t>();
  if ((value.is_number_unsigned() && number < 0) || number < least || number > most) return {};
  return number;
}

// Nothing unless it is a list of lengths, however many.
inline std::optional<Dims> lengths_in(const Json& list) {
  if (!list.is_array()) return {};
  Dims lengths;
  for (const auto& item : list) {
    const auto length = integer_in(item, 0, INT64_MAX);
    if (!length) return {};
    lengths.push_back(*length);
  }
  return lengths;
}

inline Dims shape_field(const Json& object, std::string_view name) {
  const auto lengths = lengths_in(field(object, name));
  if (!lengths) refuse_field(object, name, "a list of lengths");
  return checked_dims(*lengths);
}

inline Json list_of(const Dims& lengths) { return std::vector<std::int64_t>(lengths.begin(), lengths.end()); }

// The place of the field's text among the choices. An absent field is `usual`, if that is given.
inline int choice_field(const Json& object, std::string_view name, std::initializer_list<std::string_view> choices,
                        std::optional<int> usual = {}) {
  const auto& value = field(object, name);
  if (value.is_null() && usual) return *usual;
  if (value.is_string()) {
    const auto* found = std::ranges::find(choices, value.get_ref<const std::string&>());
    if (found != choices.end()) return static_cast<int>(found - choices.begin());
  }
  std::string wanted;
  for (const auto choice : choices) wanted += fmt::format("{}{:?}", wanted.empty() ? "" : " or ", choice);
  refuse_field(object, name, wanted);
}

// A field that we do not know may change what the bytes mean, unless it says that it does not.
inline void refuse_unknown_fields(const Json& object, std::initializer_list<std::string_view> known) {
  for (auto item = object.begin(); item != object.end(); ++item) {
    if (std::ranges::find(known, item.key()) == known.end() && field(*item, "must_understand") != false) {
      fail(Errc::invalid_argument, "the field {} is not supported", shown(item.key()));
    }
  }
}

// Format 3 gives a codec, a dtype and so on as a name, or as an object with a name and a configuration. Format 2 calls
// a codec's name "id". Empty if there is none.
inline std::string name_in(const Json& named, std::string_view name_field = "name") {
  const auto& name = named.is_string() ? named : field(named, name_field);
  return name.is_string() ? name.get<std::string>() : "";
}

// An object, or null.
inline const Json& configuration_in(const Json& named) {
  if (named.is_object()) refuse_unknown_fields(named, {"name", "configuration", "must_understand"});
  const auto& configuration = field(named, "configuration");
  if (!configuration.is_null() && !configuration.is_object()) refuse_field(named, "configuration", "an object");
  return configuration;
}

}  // namespace shoal::json_fields
