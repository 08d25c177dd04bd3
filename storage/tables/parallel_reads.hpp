#pragma once

#include <cstdint>
#include <functional>

namespace shoal {

// parallel_for(), for work in the client that reads files. It ends with Errc::cancelled if the calling thread's
// Supervisor wants it to stop.
void read_in_parallel(std::int64_t count, const std::function<void(std::int64_t index)>& job);

}  // namespace shoal
