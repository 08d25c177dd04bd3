#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace shoal {

// The distinct texts, sorted by their bytes. Unless `ranks` is empty, it gets each text's position among those.
std::vector<std::string_view> sorted_distinct(std::span<const std::string_view> texts,
                                              std::span<std::int32_t> ranks = {});

}  // namespace shoal
