#pragma once

#include "cli/bench/workloads.hpp"

namespace shoal::cli {

// One step of examples/heat, by its own kernel, over a stored array of which each worker holds a band.
Prepared stencil(const Client& client, const Problem& problem);

}  // namespace shoal::cli
