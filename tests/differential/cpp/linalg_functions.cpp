#include "call.hpp"

#include <shoal/linalg.hpp>
#include <shoal/statistics.hpp>

namespace shoal::differential {
namespace {

using namespace linalg;

Arrays parts(const SignedLog& result) { return {result.sign, result.logabsdet}; }
Arrays parts(const Qr& result) { return {result.q, result.r}; }
Arrays parts(const Svd& result) { return {result.u, result.s, result.vh}; }
Arrays parts(const Eigenpairs& result) { return {result.eigenvalues, result.eigenvectors}; }
Arrays parts(const LeastSquares& fit) { return {fit.solution, fit.residuals, fit.rank, fit.singular_values}; }

Array contracted(const Call& call) {
  if (!call["axes"].is_list()) return tensordot(call.array(), call.array(1), call["axes"].small());
  const auto both = call["axes"].items();
  return tensordot(call.array(), call.array(1), both[0].each(&Argument::small), both[1].each(&Argument::small));
}

MatrixNormOptions norm_options(const Call& call) {
  const auto ord = call["ord"];
  if (ord.text() != "fro" && ord.text() != "nuc") return {.keepdims = call.keepdims(), .ord = ord.real()};
  return {.keepdims = call.keepdims(), .ord = ord.one_of<MatrixNorm>({"fro", "nuc"})};
}

RankOptions rank_options(const Call& call) { return {.rtol = call["rtol"].maybe(&Argument::operand)}; }

CovarianceOptions covariance_options(const Call& call) {
  return {.rowvar = call["rowvar"].flag(), .ddof = call["ddof"].small()};
}

}  // namespace

#define SEVERAL(name, ...) ROW(name, parts(name(__VA_ARGS__)))

Functions linalg_functions() {
  return {
      FUNCTION(matmul, call.array(), call.array(1)),
      FUNCTION(dot, call.array(), call.array(1)),
      ROW(tensordot, contracted(call)),
      FUNCTION(vecdot, call.array(), call.array(1), call.axis()),
      FUNCTION(outer, call.array(), call.array(1)),
      FUNCTION(cross, call.array(), call.array(1), call.axis()),
      FUNCTION(einsum, call["subscripts"].text(), call.arrays()),
      FUNCTION(matrix_transpose, call.array()),
      FUNCTION(diagonal, call.array(), call["offset"].integer()),
      FUNCTION(trace, call.array(), call["offset"].integer()),
      FUNCTION(matrix_power, call.array(), call["exponent"].integer()),
      FUNCTION(matrix_norm, call.array(), norm_options(call)),
      FUNCTION(cov, call.array(), covariance_options(call)),
      FUNCTION(corrcoef, call.array(), covariance_options(call)),
      FUNCTION(cholesky, call.array(), {.upper = call["upper"].flag()}),
      FUNCTION(solve, call.array(), call.array(1)),
      FUNCTION(solve_triangular, call.array(), call.array(1),
               {.lower = call["lower"].flag(), .unit_diagonal = call["unit_diagonal"].flag()}),
      FUNCTION(inv, call.array()),
      FUNCTION(det, call.array()),
      SEVERAL(slogdet, call.array()),
      SEVERAL(qr, call.array(), {.mode = call["mode"].one_of<QrMode>({"reduced", "complete"})}),
      SEVERAL(svd, call.array(), {.full_matrices = call["full_matrices"].flag()}),
      FUNCTION(svdvals, call.array()),
      SEVERAL(svd_compressed, call.array(), call["k"].integer(),
              {.n_power_iter = call["n_power_iter"].small(),
               .n_oversamples = call["n_oversamples"].small(),
               .seed = call["seed"].scalar().as<std::uint64_t>()}),
      FUNCTION(matrix_rank, call.array(), rank_options(call)),
      FUNCTION(pinv, call.array(), rank_options(call)),
      SEVERAL(lstsq, call.array(), call.array(1), rank_options(call)),
      SEVERAL(eigh, call.array()),
      FUNCTION(eigvalsh, call.array()),
      SEVERAL(eig, call.array()),
      FUNCTION(eigvals, call.array()),
  };
}

}  // namespace shoal::differential
