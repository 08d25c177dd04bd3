// From the layout of columns to Arrow's arrays.
#pragma once

#include "core/base/dictionary.hpp"
#include "storage/tables/arrow_abi.hpp"

#include <shoal/column_type.hpp>

#include <memory>

namespace shoal {

// A column in host memory, which it borrows.
struct ColumnView {
  std::string name;
  ColumnType type;
  const std::byte* values = nullptr;
  const std::byte* is_valid = nullptr;  // a bool for each row, or null
  const Dictionary* dictionary = nullptr;
};

// A struct, with pandas' metadata if a column is MissingAs::na. Strings are large_utf8, or if they are `categorical` a
// dictionary of those with int32 indexes. It reads only the names and the types, and throws by name for a column that
// Arrow cannot hold.
OwnedSchema export_schema(std::span<const ColumnView> columns);

// Rows [first, first + count) in that schema. NaN becomes null. Numbers, ticks and the codes and dictionary of a
// categorical column are not copied, so the batch and each of its children hold `owner` until they are released.
OwnedBatch export_batch(std::span<const ColumnView> columns, std::int64_t first, std::int64_t count,
                        const std::shared_ptr<const void>& owner);

}  // namespace shoal
