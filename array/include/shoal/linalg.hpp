#pragma once

#include <shoal/array.hpp>

namespace shoal {

/// Python's a @ b: the last two axes are matrices, the others broadcast, and an array of one axis is a vector. Floats
/// go through cuBLAS or OpenBLAS.
Array matmul(const Array& a, const Array& b);

/// numpy.dot: sums over the last axis of `a` and the second to last, or only, axis of `b`.
Array dot(const Array& a, const Array& b);

}  // namespace shoal
