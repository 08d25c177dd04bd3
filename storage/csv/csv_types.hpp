// Chooses the types of the columns once all their fields have been seen, and refuses where two readings are plausible.
#pragma once

#include "storage/csv/csv_settings.hpp"
#include "storage/csv/csv_tally.hpp"

namespace shoal {

struct TalliedColumn {
  std::string name;
  ColumnRequest request{};
  ColumnTally tally{};
};

class CsvTypes {
 public:
  // Semicolons are the separator where the decimal mark is a comma, so only with them is that mark worked out.
  CsvTypes(std::span<const TableFile> files, const CsvSettings& settings, std::span<const TalliedColumn> columns,
           bool has_semicolons);

  char decimal() const { return decimal_; }
  // `missing` is above `unknown` for integers and bools with missing values.
  ColumnType type_of(const TalliedColumn& column) const;

 private:
  ColumnType inferred_number(const TalliedColumn& column) const;
  ColumnType time_type(const TalliedColumn& column) const;
  void refuse_stray_word(const TalliedColumn& column) const;
  void refuse_unclear_marks(const TalliedColumn& column) const;
  // If there is such a field.
  void refuse(const TalliedColumn& column, const Sighting& field, std::string_view why) const;

  std::span<const TableFile> files_;
  char decimal_ = '.';
  bool is_decimal_sure_ = true;
};

}  // namespace shoal
