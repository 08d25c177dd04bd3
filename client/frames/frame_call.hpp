#pragma once

#include "client/arrays/first_runs.hpp"

namespace shoal::detail {

// What the work of a call in <shoal/frame_calls.hpp> gets. It runs on a thread that may wait.
struct FrameCall {
  ClusterRuns& runs;
  std::stop_token stop;
};

}  // namespace shoal::detail
