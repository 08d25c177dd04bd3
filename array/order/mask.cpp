#include "array/order/mask.hpp"

#include "array/api/blocks.hpp"
#include "array/api/reduction_tree.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>

namespace shoal {
namespace {

constexpr std::int64_t counts_per_message = 16;

}  // namespace

CountedMask::CountedMask(FirstRuns& runs, const Expr& mask) : mask_(mask) {
  const auto& cuts = mask->grid[0];
  if (cuts.length() == 0) return;
  auto counts = cast(mask, DType::int64);
  do {
    counts = partial_results({counts}, Op::add, 1);
  } while (counts->grid[0].longest() > 1);
  const auto places = counts->grid[0];
  const auto [kept, values] = runs.run({mask}, {rechunk(counts, {Cuts::regular(places.length(), counts_per_message)})});
  mask_ = kept[0];
  for (std::int64_t chunk = 0; chunk < cuts.count(); ++chunk) {
    if (cuts.length(chunk) == 0) continue;
    const auto count = values.empty() ? cuts.length(chunk) / 2 : values[0].values<std::int64_t>()[places.start(chunk)];
    if (count == 0) continue;
    bounds_.push_back(bounds_.back() + count);
    sources_.push_back({chunk, chunk + 1});
  }
  places_ = expression_of(indexes(cuts.length() <= INT32_MAX ? DType::int32 : DType::int64));
}

Array CountedMask::indexes(DType dtype) const {
  if (sources_.empty()) return slice(mask(), 0, 0, 0).astype(dtype);
  const auto task_for = [dtype, sources = sources_, cuts = mask_->grid[0]](std::int64_t chunk, const Box& box) {
    const auto source = sources[chunk][0];
    return expr::BlockTask{
        {{0, source}}, {cuts.start(source), item_bytes(dtype)}, cuts.length(source) + box.shape[0] * item_bytes(dtype)};
  };
  return array_of(blocks(Routine{"nonzero", DType::boolean}, dtype, {Cuts(bounds_)}, {mask_},
                         ReplayKey("nonzero", sources_), task_for));
}

Array CountedMask::select(const Array& a, int axis) const {
  if (sources_.empty()) return slice(a, axis, 0, 0);
  return array_of(gather(expression_of(a), axis, places_, sources_));
}

CountedMask run_starts(FirstRuns& runs, const Array& values) {
  const auto& grid = expression_of(values)->grid;
  return {runs, rechunk(expression_of(values != roll(values, 1, 0) || array_of(index_along(grid, 0)) == 0), grid)};
}

}  // namespace shoal
