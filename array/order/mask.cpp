#include "array/order/mask.hpp"

#include "array/api/blocks.hpp"
#include "array/api/reduction_tree.hpp"

#include <numeric>

namespace shoal {

CountedMask::CountedMask(FirstRuns& runs, const Expr& mask) : mask_(mask) {
  const auto& cuts = mask->grid[0];
  if (cuts.length() == 0) return;
  const auto partials = partial_results({cast(mask, DType::int64)}, Op::add, 1);
  const auto [kept, values] = runs.run({mask}, {partials});
  mask_ = kept[0];
  const auto& segments = partials->grid[0];
  for (std::int64_t chunk = 0; chunk < cuts.count(); ++chunk) {
    auto count = cuts.length(chunk) / 2;
    if (!values.empty()) {
      const auto own = values[0].values<std::int64_t>().subspan(segments.start(chunk), segments.length(chunk));
      count = std::reduce(own.begin(), own.end());
    }
    if (count == 0) continue;
    bounds_.push_back(bounds_.back() + count);
    sources_.push_back({chunk, chunk + 1});
  }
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
  const auto dtype = mask_->grid[0].length() <= INT32_MAX ? DType::int32 : DType::int64;
  return array_of(gather(expression_of(a), axis, expression_of(indexes(dtype)), sources_));
}

}  // namespace shoal
