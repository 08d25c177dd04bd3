#include "array/order/chunk_steps.hpp"

#include "array/api/blocks.hpp"
#include "routines/sort/sort.hpp"

#include <algorithm>

namespace shoal {
namespace {

// Sorting or searching for an element takes as long as writing so many bytes.
constexpr std::int64_t cost_of_a_key = 128;

std::int64_t cost_of(const Box& box) {
  return std::min(product(box.shape), max_elements / cost_of_a_key) * cost_of_a_key;
}

Expr sort_with(const char* routine, const Expr& keys, DType dtype) {
  const auto task_for = [](std::int64_t chunk, const Box& box) {
    const auto shape = around_axis(box.shape, static_cast<int>(box.shape.size()) - 1);
    return expr::BlockTask{{{0, chunk}}, {shape[0], shape[1]}, cost_of(box)};
  };
  return blocks(Routine{routine, keys->dtype}, dtype, keys->grid, {keys}, ReplayKey(routine), task_for);
}

using Pairing = std::function<std::array<std::int64_t, 2>(std::int64_t chunk)>;

Expr ranks(const char* name, const Expr& sorted, const Expr& values, bool counts_equal, Grid grid,
           const Pairing& pair) {
  grid.insert(grid.begin(), Cuts::regular(chunk_count(sorted->grid), 1));
  const auto task_for = [=](std::int64_t chunk, const Box& box) {
    const auto [in_sorted, in_values] = pair(chunk);
    return expr::BlockTask{{{0, in_sorted}, {1, in_values}}, {counts_equal ? 1 : 0}, cost_of(box)};
  };
  return blocks(Routine{"searchsorted", sorted->dtype}, DType::int64, std::move(grid), {sorted, values},
                ReplayKey(name, counts_equal), task_for);
}

}  // namespace

Expr sorted_in_chunks(const Expr& keys) { return sort_with("sort", keys, keys->dtype); }
Expr argsorted_in_chunks(const Expr& keys) { return sort_with("argsort", keys, DType::int64); }

Expr taken_in_chunks(const Expr& values, const Expr& indexes, int axis) {
  const auto task_for = [axis, source = values->grid, item = item_bytes(values->dtype)](std::int64_t chunk,
                                                                                        const Box& box) {
    expr::BlockTask task{
        {{0, chunk}, {1, chunk}}, around_axis(chunk_box(source, chunk).shape, axis), product(box.shape) * item};
    task.arguments.push_back(box.shape[axis]);
    return task;
  };
  return blocks(Routine{"take_along_axis", values->dtype}, values->dtype, indexes->grid, {values, indexes},
                ReplayKey("take_along_axis", axis), task_for);
}

Expr indexes_in_lines(const Expr& indexes_in_chunks) {
  const auto last = static_cast<int>(indexes_in_chunks->rank()) - 1;
  return taken_in_chunks(index_along(indexes_in_chunks->grid, last), indexes_in_chunks, last);
}

Expr ranks_in_chunks(const Expr& sorted, const Expr& values, bool counts_equal) {
  return ranks(
      "ranks in chunks", sorted, values, counts_equal, values->grid,
      [count = chunk_count(values->grid)](std::int64_t chunk) { return std::array{chunk / count, chunk % count}; });
}

Expr ranks_in_lines(const Expr& sorted, const Expr& values, bool counts_equal) {
  return ranks("ranks in lines", sorted, values, counts_equal, {values->grid.back()},
               [parts = sorted->grid.back().count()](std::int64_t chunk) { return std::array{chunk, chunk / parts}; });
}

Expr ranks_in_sources(const Expr& sorted, const Expr& values, const Sources& sources) {
  const auto task_for = [sources](std::int64_t chunk, const Box& box) {
    return expr::BlockTask{{{0, sources[chunk][0]}, {1, chunk}}, {1}, cost_of(box)};
  };
  return blocks(Routine{"searchsorted", sorted->dtype}, DType::int64, values->grid, {sorted, values},
                ReplayKey("ranks in sources", sources), task_for);
}

Partitioned partitioned_in_chunks(const Expr& parts, std::int64_t count) {
  const auto task_for = [count](std::int64_t chunk, const Box& box) {
    return expr::BlockTask{
        .inputs = {{0, chunk}},
        .arguments = {count},
        .cost = cost_of(box) / 4,
        .extra_output_bytes = {box.shape[0] * item_bytes(DType::int32), count * item_bytes(DType::int64)}};
  };
  const auto order = blocks(Routine{"partition", DType::int32}, DType::int32, parts->grid, {parts},
                            ReplayKey("partition", count), task_for);
  return {order, extra_output(order, 1, DType::int32, parts->grid),
          extra_output(order, 2, DType::int64, {Cuts::regular(parts->grid[0].count() * count, count)})};
}

Expr chunks_in_order(const Expr& array, const Dims& chunks) {
  Dims bounds{0};
  for (const auto chunk : chunks) bounds.push_back(bounds.back() + array->grid[0].length(chunk));
  return picked({Cuts(std::move(bounds))}, {array}, ReplayKey("chunks in order", chunks),
                [chunks](std::int64_t chunk) { return expr::InputChunk{0, chunks[chunk]}; });
}

// The input, the output and the scratch, and a margin for parts that come out larger than planned.
double sortable_elements(const Capacity& capacity, DType dtype, bool wants_indexes) {
  const auto bytes = 4 * item_bytes(dtype) + (wants_indexes ? 12 : 0);
  return std::min(capacity.task_bytes() / static_cast<double>(bytes), 0.75 * max_sorted_length);
}

}  // namespace shoal
