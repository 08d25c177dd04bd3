// What the routines share that call BLAS or LAPACK.
#pragma once

#include "core/os/shared_library.hpp"

#include <shoal/dtype.hpp>

#include <array>
#include <cstdint>

namespace shoal {

// It loads on first use, and has LAPACK too.
const SharedLibrary& openblas();

// Whether BLAS has functions for the dtype, and the letter with which their names begin: s, d, c or z.
bool has_blas(DType dtype);
char blas_letter(DType dtype);

// A length as BLAS takes it. Throws if it is too long.
int blas_length(std::int64_t length);

// A real number as an element of the dtype, for a function that takes its address.
class BlasScalar {
 public:
  BlasScalar(double value, DType dtype);
  const double* address() const { return bytes_.data(); }

 private:
  alignas(16) std::array<double, 2> bytes_{};
};

}  // namespace shoal
