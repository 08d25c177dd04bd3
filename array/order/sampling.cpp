// The random functions that sort or search. Each takes one draw, after its arguments have been checked.
#include "array/api/broadcast.hpp"
#include "array/order/take.hpp"

#include <shoal/dtype_info.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/random.hpp>
#include <shoal/reductions.hpp>
#include <shoal/sorting.hpp>

#include <cmath>

namespace shoal {
namespace {

// Two of these hardly ever tie, so their order is a fair shuffle.
Array random_keys(RandomState& random, std::int64_t count, const Chunks& chunks) {
  return random.integers(INT64_MIN, INT64_MAX, {count}, {.chunks = chunks});
}

Array checked_probabilities(const Array& p, std::int64_t count) {
  if (p.shape() != Shape{count} || is_complex(p.dtype())) {
    fail(Errc::invalid_argument, "choice: {} elements need as many probabilities, not {} of shape {}", count,
         to_string(p.dtype()), to_string(p.shape()));
  }
  const auto tolerance = std::sqrt(finfo(is_float(p.dtype()) ? p.dtype() : DType::float64).eps);
  const auto wide = p.astype(DType::float64);
  return guarded(wide, !((wide >= 0).all() && abs(wide.sum() - 1) <= tolerance),
                 "choice: a probability is negative or NaN, or they do not add up to 1");
}

// Each element waits for a time whose rate is its probability, and the first to arrive are chosen.
Array first_arrivals(RandomState& random, const Array& p, std::int64_t size) {
  const auto times = where(p > 0, log(random.exponential(1, p.shape(), {.chunks = p.chunks()})) - log(p), NAN);
  return guarded(top_k(times, size, {.largest = false}).indices, count_nonzero(p) < size,
                 fmt::format("choice: fewer than {} elements have a probability above 0", size));
}

// Without replacement or probabilities, each element gets a key, in `key_chunks`.
Array chosen(RandomState& random, Integer count, const Shape& shape, const ChoiceOptions& options,
             const Chunks& key_chunks) {
  const auto size = product(checked_dims(shape));
  const auto grid = make_grid(checked_dims(shape), options.chunks);
  if (count.value() < (options.replace ? std::min<std::int64_t>(size, 1) : size))
    fail(Errc::invalid_argument, "choice: {} elements cannot be chosen from {}", size, count.value());
  const auto p = options.p ? std::optional(checked_probabilities(*options.p, count.value())) : std::nullopt;
  if (size == 0 || (options.replace && !p))
    return random.integers(0, std::max<std::int64_t>(count.value(), 1), shape, {.chunks = options.chunks});
  if (options.replace) {
    const auto ends = cumulative_sum(*p);
    const auto found = searchsorted(ends / ends[-1], random.uniform(0, 1, shape, {.chunks = options.chunks}),
                                    {.side = SearchOptions::right});
    return minimum(found, count.value() - 1);  // in range even for probabilities that will be refused
  }
  const auto places =
      p ? first_arrivals(random, *p, size) : top_k(random_keys(random, count.value(), key_chunks), size).indices;
  return array_of(rechunk(expression_of(places.reshape(shape)), grid));
}

const Cuts& first_axis_of(const char* function, const Array& a) {
  if (a.ndim() == 0) fail(Errc::invalid_argument, "{} needs an array with an axis", function);
  return expression_of(a)->grid[0];
}

}  // namespace

Array RandomState::choice(Integer count, const Shape& shape, const ChoiceOptions& options) {
  return chosen(*this, count, shape, options, {});
}

Array RandomState::choice(const Array& a, const Shape& shape, const ChoiceOptions& options) {
  const auto& cuts = first_axis_of("choice", a);
  return take_checked(a, chosen(*this, cuts.length(), shape, options, std::vector<Shape>{cuts.lengths()}), 0);
}

Array RandomState::permutation(Integer count, const ArrayOptions& options) {
  const auto dtype = options.dtype.value_or(DType::int64);
  if (!is_integer(dtype) || std::cmp_greater(count.value() - 1, iinfo(dtype).max))
    fail(Errc::invalid_argument, "permutation: {} is not an integer dtype that holds {} numbers", to_string(dtype),
         count.value());
  const auto keys = random_keys(*this, count.value(), options.chunks);
  return array_of(rechunk(expression_of(argsort(keys).astype(dtype)), expression_of(keys)->grid));
}

Array RandomState::permutation(const Array& a) {
  const auto& cuts = first_axis_of("permutation", a);
  return take_checked(a, permutation(cuts.length(), {.chunks = std::vector<Shape>{cuts.lengths()}}), 0);
}

}  // namespace shoal
