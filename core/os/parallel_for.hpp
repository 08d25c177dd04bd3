#pragma once

#include <cstdint>
#include <functional>

namespace shoal {

// Calls `job` with each index below `count`, on up to `threads` threads, of which the caller's is one. Indexes start in
// ascending order. After a job throws no more start, and the exception of the lowest index is rethrown.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t index)>& job);

}  // namespace shoal
