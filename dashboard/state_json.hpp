#pragma once

#include "dashboard/snapshot.hpp"
#include "dashboard/task_stream.hpp"

namespace shoal {

// All that page.js draws. Its size is bounded, but for a row for each worker.
std::string state_json(const Snapshot& snapshot, const SpanLog& history, const Window& window);

}  // namespace shoal
