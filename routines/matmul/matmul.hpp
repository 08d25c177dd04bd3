// The sum of the products of pairs of chunks.
//
// Arguments: batch, m, n, whether each side is stored transposed, whether every pair is a chunk and its own
// transpose, then k for each pair. Inputs: the pairs, and perhaps a sum so far, to which their products are added.
//
// The arguments alone choose among gemm, gemv and syrk, which round differently. Addresses vary with placement.
#pragma once

#include "routines/base/routine_call.hpp"

namespace shoal {

// Half floats are multiplied and added in float32.
constexpr DType product_dtype(DType factors) { return is_half(factors) ? DType::float32 : factors; }

// output = a b, or output += a b, for `batch` row-major matrices one after the other. No size is zero.
struct MatrixProduct {
  std::int64_t batch, m, n, k;
  DType dtype;                      // of the factors
  bool a_transposed, b_transposed;  // stored as k by m, or as n by k
  bool accumulate;
  const std::byte* a;
  const std::byte* b;
  std::byte* output;
  const std::byte* sum_so_far = nullptr;  // which is copied to the output first
  bool symmetric = false;                 // b is the transpose of a, in this product and in all others of the task
  std::byte* scratch = nullptr;
};

// A product whose m or n is 1, as the factor that is a matrix and the factor that is a vector.
struct MatrixTimesVector {
  std::int64_t rows, columns;  // of the matrix as stored
  bool transposed;             // the vector has `rows` elements, and not `columns`
  const std::byte* matrix;
  const std::byte* vector;
};

MatrixTimesVector as_matrix_times_vector(const MatrixProduct& product);

using Matmul = std::vector<MatrixProduct>;

// Does that copy.
void start_sum(Device& device, const Matmul& matmul);

Matmul check_matmul(const RoutineCall& call);
void matmul_on_cpu(Device& device, const Matmul& matmul);
void matmul_on_gpu(Device& device, const Matmul& matmul);
std::int64_t matmul_scratch_on_cpu(const Routine& routine, std::span<const std::int64_t> arguments);

}  // namespace shoal
