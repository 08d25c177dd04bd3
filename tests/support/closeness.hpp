#pragma once

#include "tests/support/test_cluster.hpp"

namespace shoal::test {

// The largest difference between two arrays, over the largest element of the second. It is infinite if their shapes
// differ, and NaN if either has one.
double relative_error(const TestCluster& on, const Array& found, const Array& expected);

// Normal values, which are complex if the dtype is.
Array noise(const Shape& shape, const Chunks& chunks, DType dtype = DType::float64, std::uint64_t seed = 1);

// The error that a stable method may have, for the sizes in these tests.
double tolerance_of(DType dtype);

}  // namespace shoal::test
