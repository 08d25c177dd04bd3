// The factorisations that give each matrix to one task (routines/linalg/factors.hpp).
#pragma once

#include "array/linalg/stacks.hpp"

namespace shoal {

// What a routine writes for each matrix.
struct FactorOutput {
  DType dtype;
  Dims shape;
};

// An array for each output, with the axes of the stack first. The matrices are not empty. A call fails by name if they
// are too large for a worker.
std::vector<Array> factorised(const char* routine, const Array& a, std::int64_t vector_columns,
                              const std::vector<FactorOutput>& outputs);

// The input of an iteration, which must neither overflow nor meet a value that is not finite.
class TamedMatrices {
 public:
  TamedMatrices(const char* function, const Array& a);

  const Array& matrices() const { return matrices_; }
  // The original's eigenvalues or singular values, from those of matrices().
  Array rescaled(const Array& values) const;
  // The result, unless the input was not finite or the routine reports a failure.
  Array checked(const Array& result, const Array& failures) const;

 private:
  const char* function_;
  Array is_finite_;  // for each matrix, as the next is
  Array scale_;
  Array matrices_;
};

}  // namespace shoal
