// libnetcdf reads zeros past the end of a classic file, also in its header, and does not say where a variable lies. So
// shoal walks the header itself, to find out whether the file is whole.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace shoal {

inline constexpr std::int64_t max_classic_header_bytes = 64 << 20;

// For each variable in order, how many bytes the file needs to hold it. `start` is the first bytes of a file of
// CDF-1, 2 or 5. Gives nothing if the header goes on after them. Throws Errc::invalid_argument if it is malformed.
std::optional<std::vector<std::int64_t>> classic_variable_ends(std::string_view start);

}  // namespace shoal
