#pragma once

#include <shoal/column_type.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace shoal {

// An ISO 8601 date, or a date and a time, for a column of this type. It has an offset from UTC if the column has a time
// zone, and only then. For a column in UTC the offset may be left out.
Timestamp parse_time(const std::string& text, const ColumnType& column);

// As pandas shows them, all with the same precision.
std::vector<std::string> format_times(std::span<const std::int64_t> ticks, const ColumnType& type);

}  // namespace shoal
