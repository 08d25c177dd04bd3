#pragma once

#include "array/frame/column_parts.hpp"

namespace shoal {

std::int64_t ticks_per_second(TimeUnit unit);

// Throws unless values of these types can be compared and mixed. The error begins with `subject`.
void require_alike(const ColumnType& a, const ColumnType& b, std::string_view subject);
// As `in_common_type`, for parts whose arrays have one axis or none.
void make_common(std::span<ColumnParts> all, std::string_view subject);

}  // namespace shoal
