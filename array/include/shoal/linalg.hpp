// Products and factorisations. The last two axes of an array are matrices, and any others make a stack of them.
#pragma once

#include <shoal/array.hpp>
#include <shoal/reductions.hpp>

namespace shoal {

/// Python's a @ b: the last two axes are matrices, the others broadcast, and an array of one axis is a vector. Floats
/// and complex numbers go through cuBLAS or OpenBLAS.
Array matmul(const Array& a, const Array& b);
/// numpy.dot: sums over the last axis of `a` and the second to last, or only, axis of `b`.
Array dot(const Array& a, const Array& b);
/// Sums over the last `count` axes of `a` and the first of `b`.
Array tensordot(const Array& a, const Array& b, int count = 2);
/// Sums over each of `a_axes`, paired with the same entry of `b_axes`.
Array tensordot(const Array& a, const Array& b, const std::vector<int>& a_axes, const std::vector<int>& b_axes);
/// The sum of conj(a) * b along an axis. The other axes broadcast.
Array vecdot(const Array& a, const Array& b, int axis = -1);
/// Each element of `a` times each of `b`, as a matrix.
Array outer(const Array& a, const Array& b);
/// NumPy's notation, as in einsum("ij,jk->ik", {a, b}). It multiplies the cheapest pair first.
Array einsum(std::string_view subscripts, const std::vector<Array>& operands);
/// Swaps the last two axes.
Array matrix_transpose(const Array& a);

namespace linalg {

using shoal::matmul;
using shoal::matrix_transpose;
using shoal::outer;
using shoal::tensordot;
using shoal::vecdot;
using shoal::vector_norm;

/// Positive offsets lie above the main diagonal.
Array diagonal(const Array& a, Integer offset = 0);
Array trace(const Array& a, Integer offset = 0);
/// Of vectors that have three elements along the axis.
Array cross(const Array& a, const Array& b, int axis = -1);
/// A negative exponent inverts first.
Array matrix_power(const Array& a, Integer exponent);

enum class MatrixNorm { frobenius, nuclear };
struct MatrixNormOptions {
  SHOAL_NAMED_ONLY;
  bool keepdims = false;
  std::variant<MatrixNorm, int, double> ord = MatrixNorm::frobenius;  ///< Or 1, 2 or infinity, with either sign.
};
Array matrix_norm(const Array& a, const MatrixNormOptions& options = {});

// The rest goes through cuSOLVER or LAPACK. Integers become float64, and half floats float32. What only the values
// show, such as a singular matrix, is Errc::invalid_argument when the result is computed.

struct CholeskyOptions {
  SHOAL_NAMED_ONLY;
  bool upper = false;
};
/// The triangular factor of a positive definite matrix. Only that triangle of the matrix is read.
Array cholesky(const Array& a, const CholeskyOptions& options = {});

/// The x for which matmul(a, x) is b, with partial pivoting. `b` is a vector only if it has one axis.
Array solve(const Array& a, const Array& b);
struct TriangularOptions {
  SHOAL_NAMED_ONLY;
  bool lower = false;
  bool unit_diagonal = false;  ///< Take the diagonal to be ones.
};
/// The same, reading only one triangle of `a`.
Array solve_triangular(const Array& a, const Array& b, const TriangularOptions& options = {});
Array inv(const Array& a);
Array det(const Array& a);
struct SignedLog {
  Array sign;
  Array logabsdet;
};
SignedLog slogdet(const Array& a);

enum class QrMode { reduced, complete };
struct QrOptions {
  SHOAL_NAMED_ONLY;
  QrMode mode = QrMode::reduced;  ///< `complete` makes q square, on one worker.
};
struct Qr {
  Array q;
  Array r;
};
Qr qr(const Array& a, const QrOptions& options = {});

struct SvdOptions {
  SHOAL_NAMED_ONLY;
  bool full_matrices = true;  ///< Whether u and vh are square. Only the thin form is spread over the workers.
};
struct Svd {
  Array u;
  Array s;  ///< Descending.
  Array vh;
};
Svd svd(const Array& a, const SvdOptions& options = {});
Array svdvals(const Array& a);

struct CompressedSvdOptions {
  SHOAL_NAMED_ONLY;
  int n_power_iter = 2;  ///< Each takes two more passes over the matrix, and tells close singular values apart better.
  int n_oversamples = 10;  ///< How many more than `k` random directions are tried.
  std::uint64_t seed = 0;
};
/// An estimate of the `k` largest singular values of one matrix and of their vectors, by random projection.
Svd svd_compressed(const Array& a, Integer k, const CompressedSvdOptions& options = {});

struct RankOptions {
  SHOAL_NAMED_ONLY;
  /// Singular values up to this times the largest count as zero. By default the longer side times the dtype's eps.
  std::optional<Operand> rtol{};
};
Array matrix_rank(const Array& a, const RankOptions& options = {});
Array pinv(const Array& a, const RankOptions& options = {});
struct LeastSquares {
  Array solution;   ///< The shortest of those that fit best.
  Array residuals;  ///< The sum of the squared errors for each column of b, whatever the rank.
  Array rank;
  Array singular_values;
};
LeastSquares lstsq(const Array& a, const Array& b, const RankOptions& options = {});

struct Eigenpairs {
  Array eigenvalues;
  Array eigenvectors;  ///< In the columns, each of length 1.
};
/// Of a Hermitian matrix, of which only the lower triangle is read. The eigenvalues ascend.
Eigenpairs eigh(const Array& a);
Array eigvalsh(const Array& a);
/// Of any square matrix. The results are complex.
Eigenpairs eig(const Array& a);
Array eigvals(const Array& a);

}  // namespace linalg
}  // namespace shoal
