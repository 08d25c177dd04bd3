// Checks of the benchmarks' results against `a`, a square array of normal(10, 1). Each throws if the result is wrong.
#pragma once

#include <shoal/client.hpp>

namespace shoal::cli {

// Element by element.
void verify_transpose_add(const HostArray& a, const HostArray& result);
// The same up to 1 GB. A larger result stays on the cluster, and its weighted row sums are checked instead.
void verify_transpose_add(const Client& client, const Array& a, const Array& result);

void verify_sum(const Client& client, const Array& a, double total);

}  // namespace shoal::cli
