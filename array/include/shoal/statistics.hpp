#pragma once

#include <shoal/array.hpp>

namespace shoal {

/// One number, or a list of them. A list gives the result a first axis, with an entry for each.
class Quantiles {
 public:
  Quantiles(double one) : values_{one} {}
  Quantiles(std::initializer_list<double> list) : values_(list), is_list_(true) {}
  Quantiles(std::vector<double> list) : values_(std::move(list)), is_list_(true) {}

  const std::vector<double>& values() const noexcept { return values_; }
  bool is_list() const noexcept { return is_list_; }

 private:
  std::vector<double> values_;
  bool is_list_ = false;
};

/// What a quantile is that falls between two elements.
enum class QuantileMethod { linear, lower, higher, nearest, midpoint };

struct QuantileOptions {
  SHOAL_NAMED_ONLY;
  Axes axis{};
  bool keepdims = false;
  QuantileMethod method = QuantileMethod::linear;
};

// These are exact. A NaN among the elements gives NaN, and so does having none. Integers give float64, unless the
// method picks an element.
Array median(const Array& a, const ReduceOptions& options = {});
inline Array median(const Array& a, const Axes& axes) { return median(a, ReduceOptions{.axis = axes}); }
/// `q` is from 0 to 1.
Array quantile(const Array& a, const Quantiles& q, const QuantileOptions& options = {});
Array quantile(const Array& a, const Quantiles& q, std::integral auto axis) { return quantile(a, q, {.axis = axis}); }
/// `q` is from 0 to 100.
Array percentile(const Array& a, const Quantiles& q, const QuantileOptions& options = {});
Array percentile(const Array& a, const Quantiles& q, std::integral auto axis) {
  return percentile(a, q, {.axis = axis});
}

// These skip NaN.
Array nanmedian(const Array& a, const ReduceOptions& options = {});
inline Array nanmedian(const Array& a, const Axes& axes) { return nanmedian(a, ReduceOptions{.axis = axes}); }
Array nanquantile(const Array& a, const Quantiles& q, const QuantileOptions& options = {});
Array nanpercentile(const Array& a, const Quantiles& q, const QuantileOptions& options = {});

struct CovarianceOptions {
  SHOAL_NAMED_ONLY;
  bool rowvar = true;  ///< Whether each row is a variable, or else each column.
  int ddof = 1;        ///< Divide by this many fewer than the number of observations.
};
/// The covariance of each pair of variables, as float64 or complex128. An array of one axis is one variable.
Array cov(const Array& a, const CovarianceOptions& options = {});
/// Pearson's coefficient for each pair.
Array corrcoef(const Array& a, const CovarianceOptions& options = {});

}  // namespace shoal
