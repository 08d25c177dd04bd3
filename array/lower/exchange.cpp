#include "array/lower/exchange.hpp"

#include <algorithm>
#include <bit>

namespace shoal {
namespace {

// Groups come from halving. Where the number of workers is no power of two, more groups leave fewer that straddle two.
constexpr std::int64_t groups_of_an_odd_share = 4;
// Parcels number the square of the groups, so that gain is given up past this many.
constexpr std::int64_t max_groups_for_evenness = 128;

// Packing and unpacking take a box for each pair of a chunk and a parcel that meet. Past this many, two more passes
// over the array are cheaper, which join the chunks of each group before, and cut them apart after.
constexpr double max_boxes = 1 << 20;

// One worker needs no parcels, unless there are more boxes than this without them.
constexpr double max_direct_boxes = 1 << 12;

// A parcel is where a group of the one side and a group of the other overlap.
struct Groups {
  Groups(const Grid& input, const Grid& result, const GroupBounds& bounds)
      : from(grouped(input, bounds)), to(grouped(result, bounds)), parcels(refine(from, to)) {}

  Grid from, to, parcels;
};

Groups groups_between(const Grid& from, const Grid& to, GroupBounds bounds) {
  const auto most_elements = std::max({automatic_chunk_elements, largest_chunk(from), largest_chunk(to)});
  for (;; bounds.least_count *= 2) {
    Groups groups(from, to, bounds);
    if (largest_chunk(groups.parcels) <= most_elements || bounds.least_count > max_graph_nodes) return groups;
  }
}

double boxes_between(const Grid& a, const Grid& b) {
  double boxes = 1;
  for (const auto& cuts : refine(a, b)) boxes *= static_cast<double>(cuts.count());
  return boxes;
}

// The array, or one with chunks of its own if computing it would read several.
Expr readable(const Expr& array) {
  const auto* base = array->as<expr::View>() != nullptr ? array->inputs[0].get() : array.get();
  return base->inputs.empty() || base->as<expr::Blocks>() != nullptr ? array : stored_in(array, array->grid);
}

Expr exchanged(Expr array, const SharedGrid& grid, const Capacity& capacity) {
  const auto bounds = exchange_bounds(capacity, array->dtype);
  if (capacity.workers == 1 && largest_overlap(*grid, array->grid) <= bounds.most_elements &&
      boxes_between(array->grid, *grid) <= max_direct_boxes) {
    return make_sibling(expr::Rechunk{}, array->dtype, grid, {readable(array)});
  }
  const auto [from, to, parcels] = groups_between(array->grid, *grid, bounds);
  if (boxes_between(array->grid, parcels) > max_boxes) array = stored_in(array, from);
  array = stored_in(array, parcels);
  if (boxes_between(parcels, *grid) > max_boxes) array = stored_in(array, to);
  return make_sibling(expr::Rechunk{}, array->dtype, grid, {array});
}

}  // namespace

GroupBounds exchange_bounds(const Capacity& capacity, DType dtype) {
  const bool halves_evenly = std::has_single_bit(static_cast<std::uint64_t>(capacity.workers));
  const auto for_evenness = std::min(capacity.workers * groups_of_an_odd_share, max_groups_for_evenness);
  return {halves_evenly ? capacity.workers : std::max(capacity.workers, for_evenness),
          capacity.task_bytes() / 2 / static_cast<double>(item_bytes(dtype))};
}

Expr exchange(const Expr& input, Grid grid) {
  const auto to = std::make_shared<const Grid>(std::move(grid));
  const auto build = [to](const expr::Inputs& inputs, const Capacity& capacity) {
    return exchanged(inputs[0], to, capacity);
  };
  return make_sibling(expr::Tailored{build}, input->dtype, to, {input});
}

}  // namespace shoal
