#pragma once

#include "device/operations.hpp"

namespace shoal::cpu {

// Loads OpenBLAS on first use.
void blas_multiply(const MatrixProduct& product);

}  // namespace shoal::cpu
