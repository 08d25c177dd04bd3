#pragma once

#include "dashboard/snapshot.hpp"

namespace shoal {

// In Prometheus's text format, version 0.0.4.
std::string metrics_text(const Snapshot& snapshot);

}  // namespace shoal
