#include "array/order/selection.hpp"

#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/api/lines.hpp"
#include "array/order/mask.hpp"
#include "array/order/take.hpp"

#include <shoal/creation.hpp>
#include <shoal/differences.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/reductions.hpp>
#include <shoal/sorting.hpp>

#include <algorithm>

namespace shoal::selection {
namespace {

// The flattened array in order, and where its value changes.
class Distinct {
 public:
  Distinct(FirstRuns& runs, const Array& a)
      : shape_(a.shape()),
        flat_(a.reshape({a.size()})),
        sorted_(array_of(runs.run({expression_of(sort(flat_))}, {}).kept[0])),
        firsts_(run_starts(runs, sorted_)) {}

  Array values() const { return firsts_.select(sorted_, 0); }
  Array counts() const { return diff(firsts_.indexes(), {.append = flat_.size()}); }
  Array order() const { return array_of(rechunk(expression_of(argsort(flat_)), expression_of(sorted_)->grid)); }
  Array indices(const Array& order) const { return firsts_.select(order, 0); }
  Array inverse(const Array& order) const {
    return take_checked(cumulative_sum(firsts_.mask()) - 1, argsort(order), 0).reshape(shape_);
  }

 private:
  Shape shape_;
  Array flat_;
  Array sorted_;
  CountedMask firsts_;
};

}  // namespace

Array extract(FirstRuns& runs, const Array& condition, const Array& a) {
  const auto own = condition.shape();
  auto shape = expression_of(a)->shape();
  if (own.size() > shape.size() || !std::equal(own.begin(), own.end(), shape.begin())) {
    fail(Errc::invalid_argument, "extract: a condition of shape {} does not match the first axes of shape {}",
         to_string(own), to_string(shape));
  }
  shape.insert(shape.erase(shape.begin(), shape.begin() + condition.ndim()), condition.size());
  return compress(runs, condition.astype(DType::boolean).reshape({condition.size()}), a.reshape(shape), 0);
}

Array compress(FirstRuns& runs, const Array& condition, const Array& a, int axis) {
  axis = checked_axis("compress", axis, a.shape().size());
  const auto& cuts = expression_of(a)->grid[axis];
  if (condition.shape() != Shape{cuts.length()}) {
    fail(Errc::invalid_argument, "compress: a condition of shape {} does not suit axis {}, of length {}",
         to_string(condition.shape()), axis, cuts.length());
  }
  return CountedMask(runs, rechunk(cast(expression_of(condition), DType::boolean), {cuts})).select(a, axis);
}

std::vector<Array> nonzero(FirstRuns& runs, const Array& a) {
  if (a.ndim() == 0) fail(Errc::invalid_argument, "nonzero needs an array with an axis");
  auto places = CountedMask(runs, expression_of(a.astype(DType::boolean).reshape({a.size()}))).indexes();
  std::vector<Array> indexes(a.ndim());
  for (auto axis = a.ndim() - 1; axis > 0; --axis) {
    indexes[axis] = places % a.shape()[axis];
    places = floor_divide(places, a.shape()[axis]);
  }
  indexes[0] = places;
  return indexes;
}

Array repeat(FirstRuns& runs, const Array& a, const Array& counts, int axis) {
  axis = checked_axis("repeat", axis, a.shape().size());
  const auto& grid = expression_of(a)->grid;
  const auto length = grid[axis].length();
  if (is_inexact(counts.dtype()) || counts.ndim() > 1 || (counts.size() != 1 && counts.size() != length)) {
    fail(Errc::invalid_argument, "repeat: axis {} needs {} integer counts, not {} of shape {}", axis, length,
         to_string(counts.dtype()), to_string(counts.shape()));
  }
  const auto each = broadcast_to(counts.astype(DType::int64), {length});
  const auto is_invalid = (each < 0).any() || each.astype(DType::float64).sum() > max_elements;
  const auto sum = guarded(each.sum(), is_invalid, "repeat: a count is negative, or they add up to over 2^59");
  const auto [kept, values] = runs.run({expression_of(cumulative_sum(each))}, {expression_of(sum)});
  const auto total = values.empty() ? length : values[0].item<std::int64_t>();
  const auto places = arange(total, {.chunks = grown_length(grid, axis, total)});
  return take_checked(a, searchsorted(array_of(kept[0]), places, {.side = SearchOptions::right}), axis);
}

Array unique_values(FirstRuns& runs, const Array& a) { return Distinct(runs, a).values(); }

UniqueCounts unique_counts(FirstRuns& runs, const Array& a) {
  const Distinct distinct(runs, a);
  return {distinct.values(), distinct.counts()};
}

UniqueInverse unique_inverse(FirstRuns& runs, const Array& a) {
  const Distinct distinct(runs, a);
  return {distinct.values(), distinct.inverse(distinct.order())};
}

UniqueAll unique_all(FirstRuns& runs, const Array& a) {
  const Distinct distinct(runs, a);
  const auto order = distinct.order();
  return {distinct.values(), distinct.indices(order), distinct.inverse(order), distinct.counts()};
}

}  // namespace shoal::selection
