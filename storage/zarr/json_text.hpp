// JSON as Python reads and writes it: NaN, Infinity and -Infinity are numbers.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace shoal {

inline constexpr std::int64_t max_json_bytes = std::int64_t{64} << 20;
inline constexpr std::size_t max_json_depth = 64;

// Throws Errc::invalid_argument with the cause, to which the caller adds the file.
nlohmann::json parse_json(std::string_view text);
// On one line, and in ASCII.
std::string format_json(const nlohmann::json& value);

}  // namespace shoal
