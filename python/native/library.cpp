// Order, transforms and linear algebra.
#include "python/native/conversions.hpp"

#include <shoal/fft.hpp>
#include <shoal/linalg.hpp>
#include <shoal/sorting.hpp>
#include <shoal/statistics.hpp>

namespace shoal::python {
namespace {

using Length = std::int64_t;
using Arrays = std::vector<Array>;
using Tolerance = std::optional<Operand>;

void add_order(nb::module_& module) {
  define(
      module, "sort",
      +[](const Array& a, int axis, bool descending) { return sort(a, {.axis = axis, .descending = descending}); });
  define(
      module, "argsort",
      +[](const Array& a, int axis, bool descending) { return argsort(a, {.axis = axis, .descending = descending}); });
  define(
      module, "top_k", +[](const Array& a, Length k, int axis, bool largest) {
        const auto [values, indices] = top_k(a, k, {.axis = axis, .largest = largest});
        return Arrays{values, indices};
      });
  define(
      module, "searchsorted",
      +[](const Array& sorted, const Operand& values, bool is_right, const std::optional<Array>& sorter) {
        return searchsorted(sorted, values,
                            {.side = is_right ? SearchOptions::right : SearchOptions::left, .sorter = sorter});
      });
  define(
      module, "isin", +[](const Operand& elements, const Operand& candidates, bool invert) {
        return isin(elements, candidates, {.invert = invert});
      });
  define(
      module, "median", +[](const Array& a, const Axes& axes, bool keepdims, bool skips_nan) {
        const ReduceOptions options{.axis = axes, .keepdims = keepdims};
        return skips_nan ? nanmedian(a, options) : median(a, options);
      });
  // The quantiles are a list, and make the first axis.
  define(
      module, "quantiles",
      +[](const Array& a, const std::vector<double>& q, const Axes& axes, bool keepdims, QuantileMethod method,
          bool skips_nan) {
        const QuantileOptions options{.axis = axes, .keepdims = keepdims, .method = method};
        return skips_nan ? nanquantile(a, q, options) : quantile(a, q, options);
      });
  define(
      module, "cov", +[](const Array& a, bool rowvar, int ddof) { return cov(a, {.rowvar = rowvar, .ddof = ddof}); });
  define(module, "corrcoef", +[](const Array& a, bool rowvar) { return corrcoef(a, {.rowvar = rowvar}); });
}

template <Array (*transform)(const Array&, const fft::Options&)>
Array along_one(const Array& a, std::optional<Length> n, int axis, fft::Norm norm) {
  return transform(a, {.n = n, .axis = axis, .norm = norm});
}

template <Array (*transform)(const Array&, const fft::AxesOptions&)>
Array along_many(const Array& a, const std::optional<Shape>& s, const Axes& axes, fft::Norm norm) {
  return transform(a, {.s = s, .axes = axes, .norm = norm});
}

void add_transforms(nb::module_& module) {
  define(module, "fft", along_one<fft::fft>);
  define(module, "ifft", along_one<fft::ifft>);
  define(module, "rfft", along_one<fft::rfft>);
  define(module, "irfft", along_one<fft::irfft>);
  define(module, "hfft", along_one<fft::hfft>);
  define(module, "ihfft", along_one<fft::ihfft>);
  define(module, "fftn", along_many<fft::fftn>);
  define(module, "ifftn", along_many<fft::ifftn>);
  define(module, "rfftn", along_many<fft::rfftn>);
  define(module, "irfftn", along_many<fft::irfftn>);
  define(
      module, "fftfreq", +[](Length n, double d, bool is_real, std::optional<DType> dtype, const Chunks& chunks) {
        return (is_real ? fft::rfftfreq : fft::fftfreq)(n, {.d = d, .chunks = chunks, .dtype = dtype});
      });
  define(module, "fftshift", fft::fftshift);
  define(module, "ifftshift", fft::ifftshift);
}

void add_products(nb::module_& module) {
  define(module, "matmul", matmul);
  define(module, "dot", dot);
  define(
      module, "tensordot",
      +[](const Array& a, const Array& b, const std::vector<int>& a_axes, const std::vector<int>& b_axes) {
        return tensordot(a, b, a_axes, b_axes);
      });
  define(module, "vecdot", vecdot);
  define(module, "outer", outer);
  define(
      module, "einsum",
      +[](const std::string& subscripts, const Arrays& operands) { return einsum(subscripts, operands); });
  define(module, "cross", linalg::cross);
  define(module, "matrix_power", +[](const Array& a, Length exponent) { return linalg::matrix_power(a, exponent); });
}

Arrays listed(const linalg::Svd& factors) { return {factors.u, factors.s, factors.vh}; }
Arrays listed(const linalg::Eigenpairs& pairs) { return {pairs.eigenvalues, pairs.eigenvectors}; }

void add_factorisations(nb::module_& module) {
  using namespace linalg;
  // Without an order, it is Frobenius's norm or the nuclear one.
  define(
      module, "matrix_norm", +[](const Array& a, bool keepdims, std::optional<double> ord, bool is_nuclear) {
        MatrixNormOptions options{.keepdims = keepdims,
                                  .ord = is_nuclear ? MatrixNorm::nuclear : MatrixNorm::frobenius};
        if (ord) options.ord = *ord;
        return matrix_norm(a, options);
      });
  define(module, "cholesky", +[](const Array& a, bool upper) { return cholesky(a, {.upper = upper}); });
  define(module, "solve", solve);
  define(
      module, "solve_triangular", +[](const Array& a, const Array& b, bool lower, bool unit_diagonal) {
        return solve_triangular(a, b, {.lower = lower, .unit_diagonal = unit_diagonal});
      });
  define(module, "inv", inv);
  define(module, "det", det);
  define(
      module, "slogdet", +[](const Array& a) {
        const auto [sign, logarithm] = slogdet(a);
        return Arrays{sign, logarithm};
      });
  define(
      module, "qr", +[](const Array& a, bool is_complete) {
        const auto [q, r] = qr(a, {.mode = is_complete ? QrMode::complete : QrMode::reduced});
        return Arrays{q, r};
      });
  define(
      module, "svd",
      +[](const Array& a, bool full_matrices) { return listed(svd(a, {.full_matrices = full_matrices})); });
  define(module, "svdvals", svdvals);
  define(
      module, "svd_compressed", +[](const Array& a, Length k, int iterations, int oversamples, std::uint64_t seed) {
        return listed(svd_compressed(a, k, {.n_power_iter = iterations, .n_oversamples = oversamples, .seed = seed}));
      });
  define(module, "matrix_rank", +[](const Array& a, const Tolerance& rtol) { return matrix_rank(a, {.rtol = rtol}); });
  define(module, "pinv", +[](const Array& a, const Tolerance& rtol) { return pinv(a, {.rtol = rtol}); });
  define(
      module, "lstsq", +[](const Array& a, const Array& b, const Tolerance& rtol) {
        const auto [solution, residuals, rank, values] = lstsq(a, b, {.rtol = rtol});
        return Arrays{solution, residuals, rank, values};
      });
  define(module, "eigh", +[](const Array& a) { return listed(eigh(a)); });
  define(module, "eigvalsh", eigvalsh);
  define(module, "eig", +[](const Array& a) { return listed(eig(a)); });
  define(module, "eigvals", eigvals);
}

}  // namespace

void add_library(nb::module_& module) {
  for (const auto add : {add_order, add_transforms, add_products, add_factorisations}) add(module);
}

}  // namespace shoal::python
