#include "array/api/gather.hpp"

#include "array/api/blocks.hpp"
#include "array/lower/exchange.hpp"
#include "routines/gather/gather.hpp"

#include <algorithm>

namespace shoal {
namespace {

// With fewer indexes than this for each chunk, some chunks are likely to have none, and must not be read.
constexpr std::int64_t few_indexes = 4;

Expr gathered(const Expr& input, int axis, const Expr& indexes, const Sources& sources, bool counts_from_source) {
  auto grid = with_cuts(input->grid, axis, indexes->grid[0]);
  const auto task_for = [=, from = input->grid[axis], index_bytes = item_bytes(indexes->dtype),
                         item = item_bytes(input->dtype)](std::int64_t chunk, const Box& box) {
    const ChunkAlong along(grid, axis, chunk);
    const auto shape = around_axis(box.shape, axis);
    const auto [first, end] = sources[along.index];
    const auto origin = counts_from_source ? from.start(first) : 0;
    expr::BlockTask task{
        {{1, along.index}}, {shape[0], shape[2], index_bytes, from.start(first) - origin}, product(box.shape) * item};
    for (auto source = first; source < end; ++source) {
      task.inputs.push_back({0, along.in_grid(from.count(), source)});
      task.arguments.push_back(from.start(source + 1) - origin);
    }
    return task;
  };
  return blocks(Routine{"take", input->dtype}, input->dtype, std::move(grid), {input, indexes},
                ReplayKey("take", axis, sources, counts_from_source), task_for);
}

}  // namespace

ChunkSpan chunks_between(const Cuts& cuts, std::int64_t first, std::int64_t end) {
  return {cuts.find(first), cuts.find(end - 1) + 1};
}

Expr gather(const Expr& input, int axis, const Expr& indexes, const Sources& sources) {
  return gathered(input, axis, indexes, sources, false);
}

Expr gather_within(const Expr& input, int axis, const Expr& indexes, const Sources& sources) {
  return gathered(input, axis, indexes, sources, true);
}

GroupBounds gather_bounds(const Expression& input, int axis, const Capacity& capacity) {
  auto bounds = exchange_bounds(capacity, input.dtype);
  bounds.most_elements /= static_cast<double>(largest_chunk(with_cuts(input.grid, axis, Cuts::whole(1))));
  return bounds;
}

bool gathers_directly(const Cuts& input, std::int64_t sources, const Cuts& output, const GroupBounds& bounds,
                      const Capacity& capacity) {
  const auto read_length = static_cast<double>(sources) * static_cast<double>(input.longest());
  // The parcels of a small input would be larger than a copy of it for each worker.
  const bool may_travel = capacity.workers == 1 || read_length <= static_cast<double>(output.longest());
  return may_travel && output.length() >= few_indexes * sources && sources <= max_gather_sources &&
         read_length <= bounds.most_elements;
}

Cuts source_groups(const Cuts& input, std::int64_t count, GroupBounds bounds) {
  bounds.most_chunks = count < few_indexes * input.count() ? 1 : max_gather_sources;
  return grouped({input}, bounds)[0];
}

Expr unpacked(const Expr& packed, int axis, const Expr& places, const Cuts& result_groups,
              const Sources& parcels_of_groups) {
  const bool are_many =
      std::ranges::any_of(parcels_of_groups, [](auto own) { return own[1] - own[0] > max_gather_sources; });
  const auto& output = places->grid[0];
  Sources sources;
  for (std::int64_t chunk = 0; chunk < output.count(); ++chunk) {
    const auto group = result_groups.find(output.start(chunk));
    sources.push_back(are_many ? ChunkSpan{group, group + 1} : parcels_of_groups[group]);
  }
  return gather(are_many ? rechunk(packed, with_cuts(packed->grid, axis, result_groups)) : packed, axis, places,
                sources);
}

}  // namespace shoal
