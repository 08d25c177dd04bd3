#pragma once

#include <shoal/named_only.hpp>

#include <string>
#include <vector>

namespace shoal {

struct TaskOptions {
  SHOAL_NAMED_ONLY;
  /// The names of the workers that may run it. By default, any. It fails at once if none of them is in the cluster.
  std::vector<std::string> workers{};
  /// Of one client's tasks that are ready, those with the highest start first.
  int priority = 0;
  /// How many more times to run it if it throws.
  int retries = 0;
};

struct GatherOptions {
  SHOAL_NAMED_ONLY;
  /// Shows on stderr how many of the futures are done, as ComputeOptions::progress does.
  bool progress = false;
};

struct ScatterOptions {
  SHOAL_NAMED_ONLY;
  /// The names of the workers that may get it. By default, any.
  std::vector<std::string> workers{};
  /// Sends it to each of them instead of one.
  bool broadcast = false;
};

}  // namespace shoal
