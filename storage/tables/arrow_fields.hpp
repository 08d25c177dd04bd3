// The columns that an Arrow schema describes.
#pragma once

#include "storage/tables/arrow_abi.hpp"

#include <shoal/column_type.hpp>

#include <vector>

namespace shoal {

struct ArrowField {
  std::string name;
  // A dictionary of strings is `categorical`. Dates are timestamps in ms, and the null type is float64. `missing` is
  // `na` where pandas' metadata names a nullable dtype, and `unknown` otherwise.
  ColumnType type;
  std::string arrow_type;  // for messages, such as "list" or "decimal(10,2)"
  // Its categories have an order of their own, so it is unsupported unless has_sorted_categories() holds for its rows.
  bool is_ordered = false;
  // pandas stored an index that has no name here. A frame leaves it out.
  bool is_unnamed_index = false;
};

// One for each child of a struct. Throws for any other schema.
std::vector<ArrowField> fields_of(const ArrowSchema& table);

// The type of a schema without a dictionary, whatever its metadata says.
ColumnType type_of_format(std::string_view format);
// The letter of each TimeUnit in a format.
inline constexpr std::string_view arrow_time_units = "smun";
// Empty if Arrow has no such numbers.
std::string_view format_of(DType dtype);

}  // namespace shoal
