// Reductions as functions. Each gives the same bits on every run for the same chunks and device.
#pragma once

#include <shoal/array.hpp>

namespace shoal {

// As the members of Array.
inline Array sum(const Array& a, const ReduceOptions& options = {}) { return a.sum(options); }
inline Array sum(const Array& a, const Axes& axes) { return a.sum(axes); }
inline Array prod(const Array& a, const ReduceOptions& options = {}) { return a.prod(options); }
inline Array prod(const Array& a, const Axes& axes) { return a.prod(axes); }
inline Array mean(const Array& a, const ReduceOptions& options = {}) { return a.mean(options); }
inline Array mean(const Array& a, const Axes& axes) { return a.mean(axes); }
inline Array min(const Array& a, const ReduceOptions& options = {}) { return a.min(options); }
inline Array min(const Array& a, const Axes& axes) { return a.min(axes); }
inline Array max(const Array& a, const ReduceOptions& options = {}) { return a.max(options); }
inline Array max(const Array& a, const Axes& axes) { return a.max(axes); }
inline Array argmin(const Array& a, const ReduceOptions& options = {}) { return a.argmin(options); }
inline Array argmin(const Array& a, const Axes& axes) { return a.argmin(axes); }
inline Array argmax(const Array& a, const ReduceOptions& options = {}) { return a.argmax(options); }
inline Array argmax(const Array& a, const Axes& axes) { return a.argmax(axes); }
inline Array all(const Array& a, const ReduceOptions& options = {}) { return a.all(options); }
inline Array all(const Array& a, const Axes& axes) { return a.all(axes); }
inline Array any(const Array& a, const ReduceOptions& options = {}) { return a.any(options); }
inline Array any(const Array& a, const Axes& axes) { return a.any(axes); }
inline Array var(const Array& a, const VarianceOptions& options = {}) { return a.var(options); }
inline Array var(const Array& a, const Axes& axes) { return a.var(axes); }
// There is no function named std: it would clash with the namespace. Use the member.

Array count_nonzero(const Array& a, const ReduceOptions& options = {});
inline Array count_nonzero(const Array& a, const Axes& axes) { return count_nonzero(a, ReduceOptions{.axis = axes}); }

// These skip NaN. Where there is nothing else, a sum is 0, a product 1, an index an error, and the others NaN.
Array nansum(const Array& a, const ReduceOptions& options = {});
inline Array nansum(const Array& a, const Axes& axes) { return nansum(a, ReduceOptions{.axis = axes}); }
Array nanprod(const Array& a, const ReduceOptions& options = {});
inline Array nanprod(const Array& a, const Axes& axes) { return nanprod(a, ReduceOptions{.axis = axes}); }
Array nanmean(const Array& a, const ReduceOptions& options = {});
inline Array nanmean(const Array& a, const Axes& axes) { return nanmean(a, ReduceOptions{.axis = axes}); }
Array nanmin(const Array& a, const ReduceOptions& options = {});
inline Array nanmin(const Array& a, const Axes& axes) { return nanmin(a, ReduceOptions{.axis = axes}); }
Array nanmax(const Array& a, const ReduceOptions& options = {});
inline Array nanmax(const Array& a, const Axes& axes) { return nanmax(a, ReduceOptions{.axis = axes}); }
Array nanargmin(const Array& a, const ReduceOptions& options = {});
inline Array nanargmin(const Array& a, const Axes& axes) { return nanargmin(a, ReduceOptions{.axis = axes}); }
Array nanargmax(const Array& a, const ReduceOptions& options = {});
inline Array nanargmax(const Array& a, const Axes& axes) { return nanargmax(a, ReduceOptions{.axis = axes}); }
Array nanvar(const Array& a, const VarianceOptions& options = {});
inline Array nanvar(const Array& a, const Axes& axes) { return nanvar(a, VarianceOptions{.axis = axes}); }
Array nanstd(const Array& a, const VarianceOptions& options = {});
inline Array nanstd(const Array& a, const Axes& axes) { return nanstd(a, VarianceOptions{.axis = axes}); }

struct NormOptions {
  SHOAL_NAMED_ONLY;
  Axes axis{};
  bool keepdims = false;
  double ord = 2;  ///< Any power; 0 counts the elements that are not zero, and the infinities pick an extreme.
};
Array vector_norm(const Array& a, const NormOptions& options = {});
inline Array vector_norm(const Array& a, const Axes& axes) { return vector_norm(a, NormOptions{.axis = axes}); }

struct CumulativeOptions {
  SHOAL_NAMED_ONLY;
  std::optional<int> axis{};     ///< May be left out for an array of one axis.
  bool include_initial = false;  ///< Begin with a 0, or for a product with a 1.
};
/// Has the dtype of `sum`. Rounding never makes it fall at a positive element, rise at a negative one or move at a
/// zero.
Array cumulative_sum(const Array& a, const CumulativeOptions& options = {});
Array cumulative_sum(const Array& a, int axis);
/// Has the dtype of `prod`.
Array cumulative_prod(const Array& a, const CumulativeOptions& options = {});
Array cumulative_prod(const Array& a, std::integral auto axis) {
  return cumulative_prod(a, {.axis = static_cast<int>(axis)});
}

/// How often each of 0 to length - 1 occurs in an integer array of one axis. Any other value is an error when this is
/// computed.
Array bincount(const Array& a, Integer length);
struct BincountOptions {
  SHOAL_NAMED_ONLY;
  std::optional<Array> weights{};  ///< What each element adds to its bin. The sums are float64, or complex128.
};
Array bincount(const Array& a, Integer length, const BincountOptions& options);
/// How many elements lie between each pair of rising edges. A bin includes its left edge, and the last one both.
Array histogram(const Array& a, const std::vector<double>& edges);

}  // namespace shoal
