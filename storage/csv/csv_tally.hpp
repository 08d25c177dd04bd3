// What the fields of a column have been, over any part of a table.
#pragma once

#include "storage/csv/csv_batches.hpp"
#include "storage/csv/csv_values.hpp"

namespace shoal {

// The first of some fields, for messages.
struct Sighting {
  std::int64_t count = 0;
  std::size_t file = 0;
  std::int64_t line = 0;
  std::string text{};

  void add(std::size_t in_file, std::int64_t on_line, std::string_view field) {
    if (count++ == 0) *this = {1, in_file, on_line, std::string(field.substr(0, 80))};
  }
  void add(const Sighting& other);
};

// What the user has said of a column.
struct ColumnRequest {
  bool is_used = false;
  bool is_date = false;
  std::optional<ColumnType> type{};
};

struct ColumnTally {
  // Of a column that is not used, or is to be strings, only `missing` is counted, and all else is a `word`.
  std::array<Sighting, field_kinds> kinds{};
  bool has_negative = false;
  bool has_several_words = false;  // that differ
  Sighting misfit{};               // that the requested type cannot hold
  Sighting finer_than_us{};
  Sighting beyond_ns{};
  std::string zone{};  // that of all the times with an offset, or UTC if they differ

  const Sighting& operator[](FieldKind kind) const { return kinds[static_cast<std::size_t>(kind)]; }
  Sighting any_of(std::initializer_list<FieldKind> some) const;
  Sighting numbers() const;
  Sighting values() const;  // all that are not missing

  void add(const ColumnRequest& request, std::size_t file, std::span<const CsvRow> rows,
           std::span<const std::string_view> fields, CsvValues& values);
  void add(const ColumnTally& other);

 private:
  FieldKind note_time(const ColumnRequest& request, std::size_t file, std::int64_t line, std::string_view field,
                      const CsvValues& values);
  void note_zone(std::string_view other);
};

}  // namespace shoal
