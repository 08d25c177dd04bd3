// The JSON that pandas keeps in an Arrow schema, under the key "pandas".
#pragma once

#include "storage/tables/arrow_export.hpp"
#include "storage/tables/arrow_fields.hpp"

namespace shoal {

// Marks the nullable dtypes and the unnamed indexes. It changes no value, so what it cannot read is ignored.
void apply_pandas_metadata(std::string_view json, std::span<ArrowField> fields);

// Empty if no column is MissingAs::na, since pandas then finds the dtypes itself.
std::string pandas_metadata_of(std::span<const ColumnView> columns);

}  // namespace shoal
