#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/api/lines.hpp"
#include "array/order/chunk_steps.hpp"
#include "array/order/keys.hpp"
#include "array/order/sample_sort.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/reductions.hpp>
#include <shoal/sorting.hpp>

#include <bit>

namespace shoal {
namespace {

// top_k looks at blocks only where they are this long at least.
constexpr std::int64_t min_block_length = 16;
constexpr std::int64_t max_block_length = 1024;

Array sort_keys(const Array& keys, int axis, bool wants_indexes) {
  const auto dtype = wants_indexes ? DType::int64 : keys.dtype();
  if (keys.size() == 0) return keys.astype(dtype);
  if (keys.shape()[axis] <= usual_elements(expression_of(keys)->grid)) {
    const auto lines = expression_of(as_lines(keys, axis));
    return moveaxis(array_of(wants_indexes ? argsorted_in_chunks(lines) : sorted_in_chunks(lines)), -1, axis);
  }
  const auto lines = expression_of(moveaxis(keys, axis, -1));
  const auto build = [wants_indexes](const expr::Inputs& inputs, FirstRuns& runs) {
    const auto sorted = sort_across_chunks(runs, inputs[0], wants_indexes);
    return wants_indexes ? sorted.indexes : sorted.values;
  };
  return moveaxis(array_of(deferred(dtype, lines->grid, {lines}, build)), -1, axis);
}

// Stable sorts, from the key that matters least to the one that matters most.
Array argsort_complex(const Array& a, int axis, bool descending) {
  const auto nan_parts = isnan(real(a)).astype(DType::int32) * 2 + isnan(imag(a));
  auto order = sort_keys(keys_of(imag(a), descending), axis, true);
  for (const auto& keys : {keys_of(real(a), descending), nan_parts})
    order = take_along_axis(order, sort_keys(take_along_axis(keys, order, axis), axis, true), axis);
  return order;
}

// Along the last axis. The best k elements lie in the k blocks that have the best extremes, or after the last block.
Array top_indexes(const Array& a, std::int64_t k, bool largest) {
  const auto last = a.ndim() - 1;
  const auto length = a.shape()[last];
  const auto bits = std::bit_width(static_cast<std::uint64_t>(length / std::max<std::int64_t>(k, 1))) / 2;
  const auto block = std::min(std::int64_t{1} << bits, max_block_length);
  if (block < min_block_length || is_complex(a.dtype()) || a.size() == 0 || k == 0)
    return slice(argsort(a, {.descending = largest}), last, 0, k);

  auto shape = expression_of(a)->shape();
  shape.back() /= block;
  const auto in_blocks = shape.back() * block;
  shape.push_back(block);
  const auto blocks = slice(a, last, 0, in_blocks).reshape(shape);
  const auto best = sort(top_indexes(largest ? nanmax(blocks, -1) : nanmin(blocks, -1), k, largest));
  shape.pop_back();
  shape.back() = k * block;
  auto candidates = (expand_dims(best, -1) * block + arange(block)).reshape(shape);
  shape.back() = length - in_blocks;
  if (in_blocks < length) candidates = concat({candidates, broadcast_to(arange(in_blocks, length), shape)}, -1);
  const auto order = argsort(take_along_axis(a, candidates), {.descending = largest});
  return take_along_axis(candidates, slice(order, last, 0, k));
}

}  // namespace

Array sort(const Array& a, const SortOptions& options) {
  const auto axis = checked_axis("sort", options.axis, a.shape().size());
  if (is_complex(a.dtype())) return take_along_axis(a, argsort_complex(a, axis, options.descending), axis);
  return values_of_keys(sort_keys(keys_of(a, options.descending), axis, false), a.dtype(), options.descending);
}

Array argsort(const Array& a, const SortOptions& options) {
  const auto axis = checked_axis("argsort", options.axis, a.shape().size());
  if (is_complex(a.dtype())) return argsort_complex(a, axis, options.descending);
  return sort_keys(keys_of(a, options.descending), axis, true);
}

TopK top_k(const Array& a, Integer k, const TopKOptions& options) {
  const auto axis = checked_axis("top_k", options.axis, a.shape().size());
  if (k.value() < 0 || k.value() > a.shape()[axis])
    fail(Errc::invalid_argument, "top_k: k is {}, but axis {} has length {}", k.value(), axis, a.shape()[axis]);
  const auto indexes = moveaxis(top_indexes(moveaxis(a, axis, -1), k.value(), options.largest), -1, axis);
  return {take_along_axis(a, indexes, axis), indexes};
}

}  // namespace shoal
