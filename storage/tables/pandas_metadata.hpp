// The JSON that pandas keeps in an Arrow schema, under the key "pandas".
#pragma once

#include "storage/tables/arrow_export.hpp"
#include "storage/tables/arrow_fields.hpp"

namespace shoal {

// pandas saves a RangeIndex only in its metadata, and set_index makes one of any column of evenly spaced integers.
struct NamedRange {
  std::string name;
  std::int64_t start;
  std::int64_t step;
};

// Nothing unless it has so many rows, since a part of a table keeps the metadata of the whole.
std::optional<NamedRange> named_range_index(std::string_view text, std::int64_t rows);

// Marks the nullable dtypes and the unnamed indexes of integers. It changes no value, so what it cannot read is
// ignored.
void apply_pandas_metadata(std::string_view text, std::span<ArrowField> fields);

// Empty if no column is MissingAs::na, since pandas then finds the dtypes itself.
std::string pandas_metadata_of(std::span<const ColumnView> columns);

}  // namespace shoal
