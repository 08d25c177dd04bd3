#pragma once

#include <shoal/array.hpp>
#include <shoal/host_array.hpp>

#include <chrono>

namespace shoal {

/// Where persisted chunks go.
enum class Placement {
  automatic,   ///< Beside the chunks that they are made from, and evenly over the workers.
  contiguous,  ///< The result's chunks, in row-major order, in one equal run per worker.
};

struct ComputeOptions {
  SHOAL_NAMED_ONLY;
  Placement placement = Placement::automatic;
  /// Shows the tasks done, their rate and the time left on stderr: a bar on a terminal, and else plain lines.
  bool progress = false;
  /// After this the work is stopped, and the call fails with Errc::cancelled.
  std::optional<std::chrono::milliseconds> timeout{};
  /// On each worker, this client's calls with a lower priority start no tasks while this one has some on the device.
  int priority = 0;
};

struct Evaluated {
  std::vector<Array> kept{};
  std::vector<HostArray> values{};
};

}  // namespace shoal
