#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"
#include "array/api/cumulative.hpp"
#include "routines/scan/scan.hpp"

#include <shoal/elementwise.hpp>

#include <algorithm>

namespace shoal {
namespace {

// One task joins about as many sums of spans as a chunk of the values has elements, within these bounds.
constexpr std::int64_t min_joined_elements = 1 << 13;
constexpr std::int64_t max_joined_elements = 1 << 22;
constexpr std::int64_t min_joined_chunks = 2;
constexpr std::int64_t max_joined_chunks = 64;

AroundAxis chunk_around(const Grid& grid, int axis, std::int64_t chunk) {
  const auto shape = around_axis(chunk_box(grid, chunk).shape, axis);
  return {shape[0], shape[1], shape[2]};
}

// Chunks that lie side by side must cut their lines alike, so the widest of them decides.
class SpanLengths {
 public:
  SpanLengths(const Grid& grid, int axis)
      : outer_(largest_chunk(std::span(grid).first(axis))), inner_(largest_chunk(std::span(grid).subspan(axis + 1))) {}

  std::int64_t for_chunk_length(std::int64_t length) const { return span_length_for({outer_, length, inner_}); }

 private:
  std::int64_t outer_, inner_;
};

// A task for each chunk of the first input, with the inputs that scan.hpp lists for the step.
Expr per_chunk(ScanStep step, int axis, Grid grid, const std::vector<Expr>& inputs) {
  const auto& values = *inputs[0];
  const auto dtype = step == ScanStep::span_sums ? info(values.dtype).accumulator : running_sum_dtype(values.dtype);
  const auto moved_bytes = item_bytes(values.dtype) + (step == ScanStep::span_sums ? 0 : item_bytes(dtype));
  const auto task_for = [=, source = values.grid, spans = SpanLengths(values.grid, axis)](std::int64_t chunk,
                                                                                          const Box&) {
    const auto [outer, length, inner] = chunk_around(source, axis, chunk);
    expr::BlockTask task{{{0, chunk}},
                         {outer, length, inner, spans.for_chunk_length(length), static_cast<std::int64_t>(step)},
                         outer * length * inner * moved_bytes / 2};
    if (step != ScanStep::within_frames) return task;
    task.inputs.insert(task.inputs.end(), {{1, chunk}, {2, chunk}});
    const auto& cuts = source[axis];
    const ChunkAlong along(source, axis, chunk);
    if (const auto start = cuts.start(along.index); start > 0)
      task.inputs.push_back({2, along.in_grid(cuts.count(), cuts.find(start - 1))});
    return task;
  };
  return blocks(Routine{"cumulative_sum", values.dtype}, dtype, std::move(grid), inputs,
                ReplayKey("cumulative_sum", axis, step), task_for);
}

// Cuts each chunk in two, across the longest of the other axes.
Grid narrowed(Grid grid, int axis) {
  const auto widest =
      std::ranges::max_element(grid, {}, [&](const Cuts& cuts) { return &cuts == &grid[axis] ? 0 : cuts.longest(); });
  if (widest == grid.begin() + axis) return grid;
  Dims bounds{0};
  for (const auto length : widest->lengths()) {
    if (length > 1) bounds.push_back(bounds.back() + length / 2);
    bounds.push_back(bounds.back() + (length > 1 ? length - length / 2 : length));
  }
  *widest = Cuts(std::move(bounds));
  return grid;
}

// Where lines cross chunks, this sums each span, takes the running sums of those sums, and carries them into the spans.
// Each level of the recursion has at most half of the chunks along the axis.
Expr running_sums(const Expr& values, int axis) {
  const auto& cuts = values->grid[axis];
  if (cuts.count() == 1) return per_chunk(ScanStep::whole_lines, axis, values->grid, {values});

  const SpanLengths span_lengths(values->grid, axis);
  Dims spans{0};
  for (const auto length : cuts.lengths())
    spans.push_back(spans.back() + ceil_div(length, span_lengths.for_chunk_length(length)));
  const auto grid = with_cuts(values->grid, axis, Cuts(spans));

  const auto joined_elements = std::clamp(largest_chunk(values->grid), min_joined_elements, max_joined_elements);
  const auto at_once = std::clamp(joined_elements / largest_chunk(grid), min_joined_chunks, max_joined_chunks);
  Dims joined;
  for (std::int64_t chunk = 0; chunk < cuts.count(); chunk += at_once) joined.push_back(spans[chunk]);
  joined.push_back(spans.back());

  const auto sums = per_chunk(ScanStep::span_sums, axis, grid, {values});
  auto above = with_cuts(grid, axis, Cuts(std::move(joined)));
  if (largest_chunk(above) > std::max(joined_elements, largest_chunk(values->grid))) above = narrowed(above, axis);
  const auto ends = running_sums(rechunk(sums, above), axis);
  return per_chunk(ScanStep::within_frames, axis, values->grid, {values, sums, rechunk(ends, grid)});
}

Array sums_along(const Array& a, int axis) {
  if (is_complex(a.dtype())) return make_complex(sums_along(real(a), axis), sums_along(imag(a), axis));
  return array_of(running_sums(cast(expression_of(a), widened(a.dtype())), axis));
}

}  // namespace

Array cumulative_sum(const Array& a, int axis) { return cumulative_sum(a, {.axis = axis}); }

Array cumulative_sum(const Array& a, const CumulativeOptions& options) {
  return cumulative("cumulative_sum", a, options, 0, sums_along);
}

}  // namespace shoal
