// From the text of fields to the values of a column.
#pragma once

#include "storage/csv/csv_arrow.hpp"
#include "storage/csv/csv_numbers.hpp"

#include <array>
#include <vector>

namespace shoal {

// How a table writes its values.
struct CsvSpelling {
  char decimal = '.';
  char thousands = 0;  // if there is none
  bool has_default_na = true;
  std::vector<std::string> na_values{};
};

// For one thread.
class CsvValues {
 public:
  explicit CsvValues(const CsvSpelling& spelling);

  // Among strings, where spaces count.
  bool is_missing_text(std::string_view field) const { return may_be_missing(field) && is_among_missing(field); }
  // It does not depend on the decimal mark, which is not known until every field has been seen.
  FieldKind kind_of(std::string_view field);
  IsoTime time_of(std::string_view field, TimeUnit unit) const;

  // Of numbers, bools or timestamps. `is_valid` may be null. Stops at the first field that the type cannot hold, and
  // gives its index, or else the number of fields.
  std::size_t convert(std::span<const std::string_view> fields, const ColumnType& type, std::byte* values,
                      std::byte* is_valid);

 private:
  static std::uint8_t last_byte(std::string_view text) { return text.empty() ? 0 : text.back(); }
  static std::uint64_t length_bit(std::string_view text) { return std::uint64_t{1} << text.size() % 64; }
  bool may_be_missing(std::string_view field) const {
    return (missing_lengths_[last_byte(field)] & length_bit(field)) != 0;
  }
  bool is_among_missing(std::string_view field) const;
  std::optional<std::string_view> number_text(std::string_view field);
  std::optional<std::string_view> unusual_number_text(std::string_view field);
  template <class T>
  std::optional<T> number_of(std::string_view text) const;

  char decimal_;
  char thousands_;
  std::vector<std::string> missing_texts_;  // sorted
  std::vector<double> missing_numbers_;
  // For each byte, a bit for each length of a missing text that ends with it. Few other fields pass this.
  std::array<std::uint64_t, 256> missing_lengths_{};
  decltype(&shoal_parse_iso_time) parse_time_;
  std::string scratch_;
};

}  // namespace shoal
