// matmul on a CPU. OpenBLAS loads on first use.
#include "core/ir/scalar_math.hpp"
#include "routines/base/blas.hpp"
#include "routines/matmul/matmul.hpp"
#include "routines/matmul/mirror.hpp"

#include <algorithm>
#include <utility>

namespace shoal {
namespace {

// CBLAS's constants.
constexpr int row_major = 101;
constexpr int lower_triangle = 122;
constexpr int operation(bool transposed) { return transposed ? 112 : 111; }

// Below either size, syrk and the mirroring together are no faster than gemm.
bool suits_syrk(const MatrixProduct& p) { return p.symmetric && p.n >= 64 && p.k >= 64; }

template <class T, class... Parameters>
auto* find_blas(const char* for_float, const char* for_double) {
  return openblas().find<void(Parameters...)>(std::is_same_v<T, float> ? for_float : for_double);
}

template <class T>
void gemm(const MatrixProduct& p) {
  const auto [m, n, k] = std::tuple(blas_length(p.m), blas_length(p.n), blas_length(p.k));
  static auto* const call = find_blas<T, int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int>(
      "cblas_sgemm", "cblas_dgemm");
  for (std::int64_t i = 0; i < p.batch; ++i) {
    call(row_major, operation(p.a_transposed), operation(p.b_transposed), m, n, k, 1,
         reinterpret_cast<const T*>(p.a) + i * p.m * p.k, p.a_transposed ? m : k,
         reinterpret_cast<const T*>(p.b) + i * p.k * p.n, p.b_transposed ? k : n, p.accumulate ? 1 : 0,
         reinterpret_cast<T*>(p.output) + i * p.m * p.n, n);
  }
}

template <class T>
void gemv(const MatrixProduct& p) {
  const auto v = as_matrix_times_vector(p);
  const auto [rows, columns] = std::tuple(blas_length(v.rows), blas_length(v.columns));
  static auto* const call =
      find_blas<T, int, int, int, int, T, const T*, int, const T*, int, T, T*, int>("cblas_sgemv", "cblas_dgemv");
  for (std::int64_t i = 0; i < p.batch; ++i) {
    call(row_major, operation(v.transposed), rows, columns, 1,
         reinterpret_cast<const T*>(v.matrix) + i * v.rows * v.columns, columns,
         reinterpret_cast<const T*>(v.vector) + i * p.k, 1, p.accumulate ? 1 : 0,
         reinterpret_cast<T*>(p.output) + i * p.m * p.n, 1);
  }
}

template <class T>
void syrk(const MatrixProduct& p) {
  const auto [n, k] = std::tuple(blas_length(p.n), blas_length(p.k));
  static auto* const call =
      find_blas<T, int, int, int, int, int, T, const T*, int, T, T*, int>("cblas_ssyrk", "cblas_dsyrk");
  for (std::int64_t i = 0; i < p.batch; ++i) {
    call(row_major, lower_triangle, operation(p.a_transposed), n, k, 1, reinterpret_cast<const T*>(p.a) + i * p.n * p.k,
         p.a_transposed ? n : k, p.accumulate ? 1 : 0, reinterpret_cast<T*>(p.output) + i * p.n * p.n, n);
  }
}

template <class T>
void multiply(const Matmul& matmul) {
  for (const auto& product : matmul) {
    if (product.m == 1 || product.n == 1) {
      gemv<T>(product);
    } else if (suits_syrk(product)) {
      syrk<T>(product);
    } else {
      gemm<T>(product);
    }
  }
  // Every pair has added to the lower triangle, whichever function it took, in this task or in an earlier one.
  const auto& p = matmul.front();
  if (!p.symmetric) return;
  for (std::int64_t i = 0; i < p.batch; ++i) mirror_on_cpu(reinterpret_cast<T*>(p.output) + i * p.n * p.n, p.n);
}

void multiply_complex(const MatrixProduct& p) {
  const auto [m, n, k] = std::tuple(blas_length(p.m), blas_length(p.n), blas_length(p.k));
  using Any = const void*;
  auto* const call = openblas().find<void(int, int, int, int, int, int, Any, Any, int, Any, int, Any, void*, int)>(
      p.dtype == DType::complex64 ? "cblas_cgemm" : "cblas_zgemm");
  const BlasScalar one(1, p.dtype);
  const BlasScalar kept(p.accumulate ? 1 : 0, p.dtype);
  for (std::int64_t i = 0, item = item_bytes(p.dtype); i < p.batch; ++i) {
    call(row_major, operation(p.a_transposed), operation(p.b_transposed), m, n, k, one.address(),
         p.a + i * p.m * p.k * item, p.a_transposed ? m : k, p.b + i * p.k * p.n * item, p.b_transposed ? k : n,
         kept.address(), p.output + i * p.m * p.n * item, n);
  }
}

// BLAS has no half floats, so the factors are widened into the scratch.
template <class Half>
void multiply_halves(const MatrixProduct& product) {
  auto p = product;
  auto* next = reinterpret_cast<float*>(p.scratch);
  for (auto [factor, count] : {std::pair(&p.a, p.batch * p.m * p.k), std::pair(&p.b, p.batch * p.k * p.n)}) {
    const auto* halves = reinterpret_cast<const Half*>(std::exchange(*factor, reinterpret_cast<std::byte*>(next)));
    next = std::transform(halves, halves + count, next, math::convert<float, Half>);
  }
  gemm<float>(p);
}

}  // namespace

void matmul_on_cpu(Device& device, const Matmul& matmul) {
  start_sum(device, matmul);
  const auto dtype = matmul.front().dtype;
  if (is_built_in(dtype)) return dtype == DType::float32 ? multiply<float>(matmul) : multiply<double>(matmul);
  std::ranges::for_each(matmul, is_complex(dtype)         ? multiply_complex
                                : dtype == DType::float16 ? multiply_halves<math::Half>
                                                          : multiply_halves<math::BrainFloat>);
}

std::int64_t matmul_scratch_on_cpu(const Routine& routine, std::span<const std::int64_t> arguments) {
  if (!is_half(routine.dtype)) return 0;
  require_of_call(arguments.size() > 6);
  const auto sides = checked_dims({arguments[1], arguments[2]});
  const auto elements = checked_dims({arguments[0], sides[0] + sides[1], std::ranges::max(arguments.subspan(6))});
  return product(elements) * item_bytes(DType::float32);
}

}  // namespace shoal
