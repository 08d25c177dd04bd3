#include "storage/netcdf/classic_header.hpp"

#include "core/base/fail.hpp"

#include <algorithm>
#include <array>

namespace shoal {
namespace {

// libnetcdf's own limits.
constexpr std::int64_t max_name_bytes = 256;
constexpr std::int64_t max_dimensions = 1024;
// Sizes stop growing here, beyond any file.
constexpr std::int64_t huge = std::int64_t{1} << 61;

std::int64_t times(std::int64_t a, std::int64_t b) { return b != 0 && a > huge / b ? huge : a * b; }
std::int64_t plus(std::int64_t a, std::int64_t b) { return std::min(a + b, huge); }
std::int64_t padded(std::int64_t size_bytes) { return (size_bytes + 3) / 4 * 4; }

struct Variable {
  std::int64_t first_byte = 0;
  std::int64_t size_bytes = 1;  // of one record, if it has records
  bool has_records = false;
};

// Past the end it gives zeros, and every loop stops.
class HeaderWalk {
 public:
  explicit HeaderWalk(std::string_view start) : text_(start) {
    const auto magic = number(4);
    version_ = magic & 0xff;
    require(magic >> 8 == 0x434446 && (version_ == 1 || version_ == 2 || version_ == 5));
  }

  std::optional<std::vector<std::int64_t>> variable_ends() {
    const auto records = count();
    std::vector<std::int64_t> lengths;
    each_named([&] { lengths.push_back(count()); });
    skip_attributes();
    std::vector<Variable> variables;
    each_named([&] { variables.push_back(variable(lengths)); });
    if (is_cut_short_) return {};

    const bool is_padded = std::ranges::count(variables, true, &Variable::has_records) > 1;
    std::int64_t record_bytes = 0;
    for (const auto& each : variables) {
      if (each.has_records) record_bytes = plus(record_bytes, is_padded ? padded(each.size_bytes) : each.size_bytes);
    }
    std::vector<std::int64_t> ends;
    for (const auto& [first_byte, size_bytes, has_records] : variables) {
      const auto before_last = has_records && records > 0 ? times(records - 1, record_bytes) : 0;
      ends.push_back(has_records && records == 0 ? 0 : plus(plus(first_byte, before_last), size_bytes));
    }
    return ends;
  }

 private:
  Variable variable(const std::vector<std::int64_t>& lengths) {
    Variable found;
    const auto rank = count();
    require(rank <= max_dimensions);
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      const auto dimension = count();
      if (is_cut_short_) break;
      require(dimension < std::ssize(lengths));
      // The dimension of the records has the length zero.
      const auto length = lengths[dimension];
      require(length > 0 || axis == 0);
      found.has_records |= length == 0;
      found.size_bytes = times(found.size_bytes, std::max<std::int64_t>(length, 1));
    }
    skip_attributes();
    found.size_bytes = times(found.size_bytes, type_bytes());
    count();  // its size, in a field that large variables overflow
    found.first_byte = number(version_ == 1 ? 4 : 8);
    return found;
  }

  void skip_attributes() {
    each_named([&] {
      const auto item_bytes = type_bytes();
      take(padded(times(count(), item_bytes)));
    });
  }

  template <class Visit>
  void each_named(const Visit& visit) {
    number(4);  // the list's tag, which libnetcdf checks
    for (auto left = count(); left > 0 && !is_cut_short_; --left) {
      const auto name_bytes = count();
      require(name_bytes <= max_name_bytes);
      take(padded(name_bytes));
      visit();
    }
  }

  std::int64_t type_bytes() {
    constexpr std::array sizes{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const auto type = number(4);
    require(type > 0 && type < std::ssize(sizes));
    return sizes[type];
  }

  std::int64_t count() { return number(version_ == 5 ? 8 : 4); }

  std::int64_t number(std::int64_t size_bytes) {
    std::uint64_t value = 0;
    for (const auto byte : take(size_bytes)) value = value << 8 | static_cast<unsigned char>(byte);
    return static_cast<std::int64_t>(std::min<std::uint64_t>(value, huge));
  }

  std::string_view take(std::int64_t size_bytes) {
    is_cut_short_ |= size_bytes > std::ssize(text_) - offset_;
    if (is_cut_short_) return {};
    offset_ += size_bytes;
    return text_.substr(offset_ - size_bytes, size_bytes);
  }

  void require(bool holds) const {
    if (!holds && !is_cut_short_) fail(Errc::invalid_argument, "its header is malformed before byte {}", offset_);
  }

  std::string_view text_;
  std::int64_t offset_ = 0;
  std::int64_t version_ = 0;
  bool is_cut_short_ = false;
};

}  // namespace

std::optional<std::vector<std::int64_t>> classic_variable_ends(std::string_view start) {
  return HeaderWalk(start).variable_ends();
}

}  // namespace shoal
