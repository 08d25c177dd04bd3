#include "array/api/indexing.hpp"

#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"
#include "core/ir/piece.hpp"

#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal {
namespace {

struct Selection {
  IndexMap map;
  Dims shape;
};

void select_slice(Selection& selection, const Slice& slice, std::int64_t length) {
  if (slice.step == 0) fail(Errc::invalid_argument, "a slice's step cannot be zero");
  const auto step = std::clamp(slice.step, -max_elements, max_elements);
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const auto highest = length + lowest;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + length : *given, lowest, highest) : otherwise;
  };
  const auto start = bound(slice.start, step > 0 ? lowest : highest);
  const auto stop = bound(slice.stop, step > 0 ? highest : lowest);
  const auto count = ceil_div(std::max<std::int64_t>(step > 0 ? stop - start : start - stop, 0), std::abs(step));
  selection.map.push_back({static_cast<int>(selection.shape.size()), count > 0 ? start : 0, count > 1 ? step : 1});
  selection.shape.push_back(count);
}

Selection select(const Dims& shape, std::span<const Index> indexes) {
  const auto count_of = [&]<class Kind>(const Kind&) {
    return std::ranges::count_if(
        indexes, [](const Index& index) { return std::holds_alternative<Kind>(detail::Access::value(index)); });
  };
  if (count_of(Expr()) > 0) fail(Errc::invalid_argument, "a HostArray cannot be indexed by an Array");
  const auto used = count_of(std::int64_t()) + count_of(Slice());
  if (count_of(ellipsis) > 1) fail(Errc::invalid_argument, "an index can have only one ellipsis");
  if (used > std::ssize(shape))
    fail(Errc::invalid_argument, "{} indexes are too many for shape {}", used, to_string(shape));

  Selection selection;
  const auto length = [&] { return shape[selection.map.size()]; };
  for (const auto& index : indexes) {
    const auto& value = detail::Access::value(index);
    if (const auto* position = std::get_if<std::int64_t>(&value)) {
      selection.map.push_back({AxisMap::fixed, checked_index(*position, selection.map.size(), length())});
    } else if (const auto* slice = std::get_if<Slice>(&value)) {
      select_slice(selection, *slice, length());
    } else if (std::holds_alternative<NewAxis>(value)) {
      selection.shape.push_back(1);
    } else {
      for (auto axis = used; axis < std::ssize(shape); ++axis) select_slice(selection, {}, length());
    }
  }
  while (selection.map.size() < shape.size()) select_slice(selection, {}, length());
  checked_dims(selection.shape);
  return selection;
}

// The task that writes one chunk's share of a region with gaps. Each chunk of the region lies within one of the array.
expr::BlockTask overlay_task(const IndexMap& map, const Grid& region, std::int64_t chunk, const Box& box) {
  expr::BlockTask untouched{.inputs = {{0, chunk}}, .is_its_input = true};
  const auto strides = row_major_strides(box.shape);
  Piece piece{Dims(region.size(), 1), {{0, Dims(region.size())}, {.input = 1}}};
  Dims region_chunk(region.size());
  for (std::size_t axis = 0; axis < map.size(); ++axis) {
    const auto [outer, start, step] = map[axis];
    const auto low = box.start[axis];
    const auto high = low + box.shape[axis] - 1;
    // The first of the region's indexes that is not before the box.
    const auto first = outer == AxisMap::fixed
                           ? 0
                           : ceil_div(std::max<std::int64_t>(step > 0 ? low - start : start - high, 0), std::abs(step));
    const auto at = start + step * first;
    if (at < low || at > high || (outer != AxisMap::fixed && first >= region[outer].length())) return untouched;
    piece.views[0].offset += (at - low) * strides[axis];
    if (outer == AxisMap::fixed) continue;
    region_chunk[outer] = region[outer].find(first);
    piece.shape[outer] = region[outer].length(region_chunk[outer]);
    piece.views[0].strides[outer] = step * strides[axis];
  }
  piece.views[1].strides = row_major_strides(piece.shape);
  expr::BlockTask task{
      {{0, chunk}, {1, offset_of(region_chunk, row_major_strides(chunk_counts(region)))}}, {}, product(box.shape)};
  append(task.arguments, piece);
  return task;
}

// A shift along every axis of three makes a chunk straddle eight.
constexpr double max_overlap_of_values = 8;

// For a selection without gaps, which can fuse.
Expr overlay_box(const Expr& input, const IndexMap& map, const Expr& values) {
  Box box;
  IndexMap into_values(values->rank());
  for (const auto& [outer, start, step] : map) {
    const auto length = outer == AxisMap::fixed ? 1 : values->grid[outer].length();
    if (outer != AxisMap::fixed)
      into_values[outer] = {static_cast<int>(box.shape.size()), step > 0 ? 0 : length - 1, step};
    box.start.push_back(step > 0 ? start : start - length + 1);
    box.shape.push_back(length);
  }
  return make_sibling(expr::Overlay{box.start}, input->dtype, input->shared_grid,
                      {input, view(values, into_values, box.shape)});
}

}  // namespace

Array sliced(const Array& a, std::span<const Index> indexes) {
  const auto& input = expression_of(a);
  const auto [map, shape] = select(input->shape(), indexes);
  return array_of(view(input, map, shape));
}

HostArray HostArray::operator[](std::span<const Index> indexes) const {
  const auto& [whole, dtype, memory] = detail::Access::values(*this);
  auto [map, shape] = select(whole, indexes);
  const auto item = item_bytes(dtype);
  const auto whole_strides = row_major_strides(whole);
  std::int64_t first = 0;
  Dims strides(shape.size());
  for (std::size_t axis = 0; axis < map.size(); ++axis) {
    first += map[axis].start * whole_strides[axis];
    if (map[axis].axis != AxisMap::fixed) strides[map[axis].axis] = map[axis].step * whole_strides[axis];
  }
  // The last axis is copied in one go if it has no gaps.
  auto counts = shape;
  const auto run_bytes = item * (!strides.empty() && strides.back() == 1 ? std::exchange(counts.back(), 1) : 1);
  auto selected = allocate_host(product(shape) * item);
  Dims at(shape.size());
  for (auto *to = selected.get(), *end = to + product(shape) * item; to != end; to += run_bytes) {
    std::copy_n(memory.get() + (first + offset_of(at, strides)) * item, run_bytes, to);
    next_index(at, counts);
  }
  return detail::Access::host_array({std::move(shape), dtype, std::move(selected)});
}

Array values_for(const Array& target, const Operand& values, std::size_t rank) {
  if (is_complex(common_dtype({&values, 1})) && !is_complex(target.dtype()))
    fail(Errc::invalid_argument, "set: complex values do not fit {}; take real() first", to_string(target.dtype()));
  auto given = array_of(operand_as(values, target.dtype()));
  while (given.shape().size() > rank && given.shape()[0] == 1) given = given[0];
  return given;
}

Array with_slice_set(const Array& a, std::span<const Index> indexes, const Operand& values) {
  const auto& input = expression_of(a);
  const auto [map, shape] = select(input->shape(), indexes);
  const auto given = expression_of(broadcast_to(values_for(a, values, shape.size()), shape));
  if (product(shape) == 0) return a;
  const auto region = view(input, map, shape)->grid;
  if (std::ranges::all_of(map, [](const AxisMap& each) { return std::abs(each.step) == 1; }))
    return array_of(overlay_box(input, map, rechunk(given, region, max_overlap_of_values)));
  return array_of(blocks(Routine{"set", input->dtype}, input->dtype, input->grid, {input, rechunk(given, region)},
                         ReplayKey("set", map), std::bind_front(overlay_task, map, region)));
}

}  // namespace shoal
