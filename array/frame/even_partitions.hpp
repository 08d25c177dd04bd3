#pragma once

#include "array/lower/cuts.hpp"

namespace shoal {

// Partitions whose lengths differ by at most one. There are no more of them than rows, but at least one.
Cuts even_partitions(std::int64_t rows, std::int64_t count);

}  // namespace shoal
