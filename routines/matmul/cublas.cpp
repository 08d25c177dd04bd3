// matmul on a GPU. Loading cuBLAS takes most of a second, so it waits for the first product.
#include "routines/base/cublas.hpp"

#include "device/device.hpp"
#include "routines/base/blas.hpp"
#include "routines/matmul/matmul.hpp"
#include "routines/matmul/mirror.hpp"

namespace shoal {
namespace {

// Calls the function for float32 or for float64, which differ only in the type of the elements.
#define SHOAL_REAL(name, ...) \
  cublas.call<decltype(cublasD##name)>(p.dtype == DType::float32 ? "cublasS" #name : "cublasD" #name, __VA_ARGS__)

// The arguments that are elements, as those functions take them.
struct Elements {
  explicit Elements(const MatrixProduct& p)
      : one(1, product_dtype(p.dtype)),
        kept(p.accumulate ? 1 : 0, product_dtype(p.dtype)),
        output(reinterpret_cast<double*>(p.output)) {}
  static const double* at(const std::byte* start) { return reinterpret_cast<const double*>(start); }

  BlasScalar one, kept;
  double* output;
};

cublasOperation_t operation(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

// cuBLAS is column-major, so it is asked for the transposed product, b' a'.
void gemm(const Cublas& cublas, const MatrixProduct& p) {
  const auto [one, kept, output] = Elements(p);
  const auto [b_pitch, a_pitch] = std::pair(p.b_transposed ? p.k : p.n, p.a_transposed ? p.m : p.k);
  if (is_built_in(p.dtype)) {
    return SHOAL_REAL(gemmStridedBatched_64, operation(p.b_transposed), operation(p.a_transposed), p.n, p.m, p.k,
                      one.address(), Elements::at(p.b), b_pitch, p.k * p.n, Elements::at(p.a), a_pitch, p.m * p.k,
                      kept.address(), output, p.n, p.m * p.n, p.batch);
  }
  const auto type = cuda_type(p.dtype);
  cublas.call<decltype(cublasGemmStridedBatchedEx_64)>(
      "cublasGemmStridedBatchedEx_64", operation(p.b_transposed), operation(p.a_transposed), p.n, p.m, p.k,
      one.address(), p.b, type, b_pitch, p.k * p.n, p.a, type, a_pitch, p.m * p.k, kept.address(), output,
      cuda_type(product_dtype(p.dtype)), p.n, p.m * p.n, p.batch,
      p.dtype == DType::complex128 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

// Read as column-major, the stored matrix is its own transpose.
void gemv(const Cublas& cublas, const MatrixProduct& p) {
  const auto [one, kept, output] = Elements(p);
  const auto v = as_matrix_times_vector(p);
  SHOAL_REAL(gemv_v2_64, operation(!v.transposed), v.columns, v.rows, one.address(), Elements::at(v.matrix), v.columns,
             Elements::at(v.vector), 1, kept.address(), output, 1);
}

// The upper triangle of a column-major matrix is the lower triangle of a row-major one.
void syrk(const Cublas& cublas, const MatrixProduct& p) {
  const auto [one, kept, output] = Elements(p);
  SHOAL_REAL(syrk_v2_64, CUBLAS_FILL_MODE_UPPER, operation(!p.a_transposed), p.n, p.k, one.address(), Elements::at(p.a),
             p.a_transposed ? p.n : p.k, kept.address(), output, p.n);
}

// A batch stays one call of gemm.
bool suits_gemv(const MatrixProduct& p) { return is_built_in(p.dtype) && p.batch == 1 && (p.m == 1 || p.n == 1); }

// syrk is slow for a small result however long k is, so the triangle alone must have enough tiles to fill a GPU. A
// short k saves less than the mirroring costs.
bool may_use_syrk(const MatrixProduct& p) { return is_built_in(p.dtype) && p.symmetric && p.batch == 1 && p.n >= 2048; }
bool suits_syrk(const MatrixProduct& p) { return may_use_syrk(p) && p.k >= 1024; }

}  // namespace

void matmul_on_gpu(Device& device, const Matmul& matmul) {
  const auto& cublas = device.attachment<Cublas>();
  device.before_launch();
  start_sum(device, matmul);
  for (const auto& product : matmul) (suits_gemv(product) ? gemv : suits_syrk(product) ? syrk : gemm)(cublas, product);
  // Every pair has added to the lower triangle, whichever function it took, in this task or in an earlier one.
  const auto& p = matmul.front();
  if (!may_use_syrk(p)) return;
  p.dtype == DType::float32 ? mirror_on_gpu(device, reinterpret_cast<float*>(p.output), p.n)
                            : mirror_on_gpu(device, reinterpret_cast<double*>(p.output), p.n);
}

}  // namespace shoal
