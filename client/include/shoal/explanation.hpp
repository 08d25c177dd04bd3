#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace shoal {

/// One kernel of a graph, which runs once for each chunk of its result.
struct KernelInfo {
  /// In order. Several were fused, and pass their values on without writing them to memory.
  std::vector<std::string> operations{};
  std::int64_t tasks = 0;
  std::int64_t bytes_written = 0;
};

/// What computing an array would take, on the cluster as it is now.
struct Explanation {
  std::int64_t tasks = 0;
  std::vector<std::int64_t> tasks_per_worker{};  ///< In the order in which the workers joined.
  std::vector<KernelInfo> kernels{};             ///< Each after those that it reads.
  std::int64_t bytes_from_client = 0;
  std::int64_t bytes_between_workers = 0;
  std::int64_t bytes_to_client = 0;  ///< For `compute`; `persist` leaves them on the workers.
};

/// A summary and a table of the kernels, for people.
std::ostream& operator<<(std::ostream& stream, const Explanation& explanation);

}  // namespace shoal
