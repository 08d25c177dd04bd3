// Persisting without waiting for the work.
#pragma once

#include <shoal/client.hpp>

#include <stop_token>

namespace shoal {

// Client::start_persist for several arrays, in one graph.
std::vector<Array> start_persisting(const Client& client, const std::vector<Array>& arrays,
                                    const ComputeOptions& options = {}, const std::stop_token& stop = {});

}  // namespace shoal
