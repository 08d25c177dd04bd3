// Inputs that any array library can make to the bit, and samples of results, so that programs can compare their
// answers.
#pragma once

#include <shoal/client.hpp>

namespace shoal::cli {

// A square array whose element i, in row-major order, is low + (high - low) * ((i * step) % 1).
Array pattern(std::int64_t size, std::int64_t chunk_size, double low, double high, double step);

// Every nth element along each axis, for the n that leaves at most 32 along it. A complex number gives its real part.
std::vector<double> sample(const Client& client, const Array& result);
std::vector<double> sample(const HostArray& result);

}  // namespace shoal::cli
