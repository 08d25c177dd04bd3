#pragma once

#include "array/frame/column_parts.hpp"

namespace shoal {

// Element `code + 1` of the table for each code, so that its first element is for missing values. It is cut like the
// codes.
Array looked_up(const Array& table, const Array& codes);

// Gives all these strings one dictionary. Their codes may have one axis or none.
void unify_dictionaries(std::span<ColumnParts> all);

}  // namespace shoal
