// Taking by an array of indexes. As with indexes on the host (array/api/take.cpp), a task reads all the chunks that its
// indexes may point into, or else there is an exchange. Here a first run sorts the indexes into parcels.
#include "array/order/take.hpp"

#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"
#include "array/api/gather.hpp"
#include "array/api/indexing.hpp"
#include "array/api/lines.hpp"
#include "array/lower/exchange.hpp"
#include "array/order/chunk_steps.hpp"
#include "array/order/dispatch.hpp"
#include "array/order/scatter.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal {
namespace {

// Up to this many, comparing an index with the start of each group is quicker than a search.
constexpr std::int64_t max_compared_groups = 16;

Expr gather_from_all(const Expr& input, int axis, const Expr& indexes) {
  return gather(input, axis, indexes, Sources(indexes->grid[0].count(), {0, input->grid[axis].count()}));
}

// Indexes with one axis, in these chunks.
Expr flattened(const Array& indexes, std::int64_t length, const Cuts& cuts) {
  return rechunk(expression_of(indexes.astype(length <= INT32_MAX ? DType::int32 : DType::int64).reshape({-1})),
                 {cuts});
}

// The group that holds each index.
Array group_of(const Array& indexes, const Cuts& groups) {
  if (groups.count() > max_compared_groups) {
    const auto edges = from_array(groups.bounds(), {groups.count() + 1}, {.chunks = -1, .dtype = indexes.dtype()});
    const auto ranks = array_of(ranks_in_chunks(expression_of(edges), expression_of(indexes), true));
    return (ranks[0] - 1).astype(DType::int32);
  }
  auto group = (indexes < 0).astype(DType::int32);
  for (std::int64_t next = 1; next < groups.count(); ++next) group += indexes >= groups.start(next);
  return group;
}

Expr take_by_exchange(FirstRuns& runs, const Expr& input, int axis, const Expr& indexes, const Cuts& output,
                      const GroupBounds& bounds) {
  const auto& cuts = input->grid[axis];
  const auto groups = without_empty_chunks(source_groups(cuts, output.length(), bounds));
  const auto most_elements = std::min(bounds.most_elements, static_cast<double>(max_elements));
  const auto key = ReplayKey("take", groups, output, static_cast<std::int64_t>(most_elements));
  const auto dispatch = runs.shared(indexes, key, [&] {
    return Dispatch(runs, flattened(array_of(indexes), cuts.length(), output),
                    {.parts = groups.count(),
                     .part_of = [&](const Array& flat) { return group_of(flat, groups); },
                     .largest_share = static_cast<double>(groups.longest()) / static_cast<double>(cuts.length()),
                     .most_elements = most_elements});
  });
  Sources sources;
  for (const auto group : dispatch->parts_of_parcels())
    sources.push_back(chunks_between(cuts, groups.start(group), groups.start(group + 1)));
  return dispatch->unpacked(gather(input, axis, dispatch->packed_keys(), sources), axis);
}

// The result has one axis in place of those of the indexes, and `output` has no empty chunk.
Expr take_flat(const Expr& input, int axis, const Array& indexes, const Cuts& output) {
  const auto length = input->grid[axis].length();
  if (input->grid[axis].count() <= few_sources) return gather_from_all(input, axis, flattened(indexes, length, output));
  if (product(input->shape()) <= small_chunk_elements)
    return take_flat(rechunk(input, line_grid(input->grid, axis, max_elements)), axis, indexes, output);
  const auto build = [axis, output](const expr::Inputs& inputs, FirstRuns& runs) {
    auto capacity = runs.capacity();
    // The columns of a frame get the same groups, whatever their dtypes, and so share one first run.
    const bool is_narrow = inputs[0]->rank() == 1 && item_bytes(inputs[0]->dtype) < item_bytes(DType::int64);
    const auto bounds = is_narrow ? exchange_bounds(capacity, DType::int64) : gather_bounds(*inputs[0], axis, capacity);
    const auto& cuts = inputs[0]->grid[axis];
    // A copy of the whole input for each worker may be less than the parcels. Each worker then works as if alone.
    if (cuts.length() <= output.length() / capacity.workers) capacity.workers = 1;
    return gathers_directly(cuts, cuts.count(), output, bounds, capacity)
               ? gather_from_all(inputs[0], axis, flattened(array_of(inputs[1]), cuts.length(), output))
               : take_by_exchange(runs, inputs[0], axis, inputs[1], output, bounds);
  };
  return deferred(input->dtype, with_cuts(input->grid, axis, output), {input, expression_of(indexes)}, build);
}

// The indexes, broadcast with the other axes of the array.
Array indexes_for_lines(const char* function, const Array& a, const Array& indexes, int axis) {
  if (indexes.ndim() != a.ndim()) {
    fail(Errc::invalid_argument, "{}: indexes of shape {} need as many axes as shape {}", function,
         to_string(indexes.shape()), to_string(a.shape()));
  }
  auto lines = expression_of(a)->shape();
  const auto length = std::exchange(lines[axis], 1);
  const auto shape = common_shape(function, std::array{lines, expression_of(indexes)->shape()});
  return checked_indexes(function, broadcast_to(indexes, shape), length);
}

// The row-major places in the array of the elements at checked indexes within their lines.
Array flat_places(const Array& a, const Array& indexes, int axis) {
  const auto shape = expression_of(a)->shape();
  auto strides = row_major_strides(shape);
  const auto step = std::exchange(strides[axis], 0);
  for (std::size_t other = 0; other < shape.size(); ++other) strides[other] *= shape[other] == 1 ? 0 : 1;
  return indexes * step +
         array_of(make_expression(expr::Position{strides}, DType::int64, expression_of(indexes)->grid));
}

}  // namespace

Array checked_indexes(const char* function, const Array& indexes, std::int64_t length) {
  if (!is_integer(indexes.dtype()))
    fail(Errc::invalid_argument, "{}: indexes must be integers, not {}", function, to_string(indexes.dtype()));
  if (length == 0 && indexes.size() > 0) fail(Errc::invalid_argument, "{}: an empty axis has no index", function);
  const auto wide = indexes.astype(DType::int64);
  const auto is_outside = wide >= length || wide < (is_signed_integer(indexes.dtype()) ? -length : 0);
  return guarded(where(is_outside, 0, where(wide < 0, wide + length, wide)), is_outside.any(),
                 fmt::format("{}: an index is out of range for an axis of length {}", function, length));
}

Array take_checked(const Array& a, const Array& indexes, int axis) {
  const auto& input = expression_of(a);
  auto shape = input->shape();
  const auto own = expression_of(indexes)->shape();
  shape.insert(shape.erase(shape.begin() + axis), own.begin(), own.end());
  // The indexes of an empty result are still checked.
  if (product(checked_dims(shape)) == 0) return broadcast_to(indexes.any().astype(a.dtype()), shape);
  const auto flat = expression_of(indexes.reshape({-1}));
  const auto cuts = subdivided(flat->grid[0], stretched_length(input->grid, axis, indexes.size()));
  return array_of(take_flat(input, axis, indexes, cuts)).reshape(shape);
}

Array detail::take_by_array(const Array& a, const Array& indexes, std::optional<int> axis) {
  const auto input = axis ? a : a.reshape({a.size()});
  const auto along = checked_axis("take", axis.value_or(0), input.shape().size());
  return take_checked(input, checked_indexes("take", indexes, input.shape()[along]), along);
}

Array take_along_axis(const Array& a, const Array& indexes, int axis) {
  axis = checked_axis("take_along_axis", axis, a.shape().size());
  const auto checked = indexes_for_lines("take_along_axis", a, indexes, axis);
  if (checked.size() == 0) return checked.astype(a.dtype());
  const auto& [values, places] = std::pair(expression_of(a), expression_of(checked));
  const auto longest = std::max(a.shape()[axis], checked.shape()[axis]);
  const auto elements = std::max(usual_elements(values->grid), usual_elements(places->grid));
  if (longest > elements || shape_of(with_cuts(places->grid, axis, values->grid[axis])) != values->shape())
    return take_checked(a.reshape({-1}), flat_places(a, checked, axis), 0);
  const auto lines = line_grid(values->grid, axis, elements / longest);
  const auto in_lines = rechunk(places, with_cuts(lines, axis, Cuts::whole(checked.shape()[axis])));
  return array_of(taken_in_chunks(rechunk(values, lines), in_lines, axis));
}

Array put_along_axis(const Array& a, const Array& indexes, const Operand& values, int axis) {
  axis = checked_axis("put_along_axis", axis, a.shape().size());
  const auto places = flat_places(a, indexes_for_lines("put_along_axis", a, indexes, axis), axis);
  return scattered(a, 0, a.ndim(), places, values_for(a, values, places.shape().size()));
}

}  // namespace shoal
