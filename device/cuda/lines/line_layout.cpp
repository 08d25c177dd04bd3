#include "device/cuda/lines/line_layout.hpp"

#include "device/cuda/lines/patches.hpp"

#include <algorithm>
#include <cstdlib>

namespace shoal::cuda {
namespace {

constexpr std::int64_t max_shift = 8;
// A shift is added to an offset that may have only 32 bits.
constexpr std::int64_t max_shift_elements = 1 << 28;

Step step_of(std::int64_t stride) { return stride == 0 ? Step::none : stride == 1 ? Step::unit : Step::other; }

bool needs_wide_indexes(const Piece& piece) {
  // With room for the steps that overhang.
  constexpr std::int64_t limit = std::int64_t{1} << 30;
  const auto reaches_past_it = [&](const View& view) {
    std::int64_t reach = 0;
    for (std::size_t axis = 0; axis < piece.shape.size(); ++axis)
      reach += piece.shape[axis] > 1 ? std::abs(view.strides[axis]) * (piece.shape[axis] - 1) : 0;
    return reach > limit;
  };
  return product(piece.shape) > limit || std::ranges::any_of(piece.views, reaches_past_it);
}

// Of a distance between two views, as whole strides of an axis. What is left stays in `distance`.
std::int64_t take_shift(std::int64_t& distance, std::int64_t stride) {
  if (stride == 0) return 0;
  const auto half = std::abs(stride) / 2;
  const auto shift = (distance + (distance < 0 ? -half : half)) / stride;
  distance -= shift * stride;
  return shift;
}

std::vector<ViewLayout> view_layouts(const PatchProblem& problem) {
  const auto& [piece, program, types, origins, draws, axes] = problem;
  const auto& kept = axes.kept.axes;
  std::vector<ViewLayout> layouts;
  for (std::size_t view = 0; view < types.size(); ++view) {
    const auto index = static_cast<std::uint8_t>(view);
    const auto row_stride = kept.size() > 1 ? kept.end()[-2].strides[view] : 0;
    auto& own = layouts.emplace_back(ViewLayout{.base = index,
                                                .strides_of = index,
                                                .row = step_of(row_stride),
                                                .column = step_of(kept.back().strides[view]),
                                                .line = Step::none});
    if (axes.line.moves(view)) own.line = axes.line.axes.back().strides[view] == 1 ? Step::unit : Step::other;
    if (draws[view] != nullptr) own.drawn = draws[view]->distribution;
    const auto& read = piece.views[view];
    for (auto earlier = index; earlier-- > 0;) {
      const auto& other = piece.views[earlier];
      if (other.strides != read.strides) continue;
      own.strides_of = earlier;
      if (earlier < program.results.size() || layouts[earlier].base != earlier || read.data == nullptr ||
          other.data != read.data || own.drawn || layouts[earlier].drawn || types[earlier].dtype != types[view].dtype) {
        continue;
      }
      auto distance = read.offset - other.offset;
      if (std::abs(distance) > max_shift_elements) continue;
      const auto down = take_shift(distance, row_stride);
      const auto across = take_shift(distance, kept.back().strides[view]);
      if (distance != 0 || std::max(std::abs(down), std::abs(across)) > max_shift) continue;
      own.base = earlier;
      own.row_shift = static_cast<std::int8_t>(down);
      own.column_shift = static_cast<std::int8_t>(across);
    }
  }
  return layouts;
}

// Makes rows of a single axis, so that a thread has several loads in flight. They overlap by a few elements at most.
void fold_into_rows(LineLayout& layout, AxisGroup& kept) {
  auto row = kept.axes[0];
  const auto apart = row.length / layout.rows / layout.columns * layout.columns;
  kept.axes[0].length -= (layout.rows - 1) * apart;
  row.length = layout.rows;
  for (std::size_t view = 0; view < row.strides.size(); ++view) {
    row.strides[view] *= apart;
    layout.views[view].row = row.strides[view] == 0 ? Step::none : Step::other;
  }
  kept.axes.insert(kept.axes.begin(), row);
}

LineWalk finished(LineLayout layout, const Piece& piece, const LineAxes& axes) {
  layout.kept_rank = axes.kept.axes.size();
  layout.line_rank = axes.line.axes.size();
  layout.wide_indexes = needs_wide_indexes(piece);
  Words words{piece.order.segments, axes.line.size, piece.order.segment_length(axes.line.size), piece.segment_stride,
              0};
  for (std::size_t axis = 0; axis < layout.kept_rank; ++axis) {
    const auto length = axes.kept.axes[axis].length;
    if (axis + 2 == layout.kept_rank) words[LineLayout::last_row] = length - layout.rows;
    words.push_back(ceil_div(length, axis + 1 == layout.kept_rank   ? layout.columns
                                     : axis + 2 == layout.kept_rank ? layout.rows
                                                                    : 1));
    words[LineLayout::patch_count] *= words.back();
  }
  for (const auto& axis : axes.line.axes) words.push_back(axis.length);
  for (std::size_t view = 0; view < layout.views.size(); ++view) {
    for (const auto* group : {&axes.kept, &axes.line}) {
      for (const auto& axis : group->axes) {
        if (layout.views[view].strides_of == view) words.push_back(axis.strides[view]);
      }
    }
  }
  const auto blocks = ceil_div(words[LineLayout::patch_count], block_threads / layout.lanes);
  return {std::move(layout), std::move(words), blocks, 0};
}

}  // namespace

std::size_t LineLayout::piece_words() const {
  std::size_t words = 2;
  for (std::size_t view = 0; view < views.size(); ++view) words += views[view].base == view ? 1 : 0;
  return words;
}

std::size_t LineLayout::strides_at(std::size_t view) const {
  std::size_t lists = 1;
  for (std::size_t earlier = 0; earlier < view; ++earlier) lists += views[earlier].strides_of == earlier ? 1 : 0;
  return fixed_words + lists * (kept_rank + line_rank);
}

LineWalk line_walk(const Launch& launch, const Program& program, const Piece& piece,
                   std::span<const std::int64_t> origins) {
  PatchProblem problem{piece, program, view_types(program), origins, launch.draws, LineAxes(piece)};
  auto& kept = problem.axes.kept;
  if (kept.axes.empty()) kept.axes.push_back({1, decltype(Axis::strides)(piece.views.size())});
  LineLayout layout{.has_lines = piece.reduced_axes != 0 || program.folds(), .views = view_layouts(problem)};
  choose_patches(problem, layout);
  if (layout.rows > 1 && kept.axes.size() == 1) fold_into_rows(layout, kept);

  // Random values come in pairs, and a pass that holds nothing draws them again.
  const auto passes = layout.has_lines && !layout.is_held ? std::max(1, passes_of(program)) : 1;
  double draws = 0;
  layout.scalar_words = program.scalars.size();
  for (const auto& view : layout.views) {
    if (!view.drawn) continue;
    layout.scalar_words += draw_words;
    draws += (layout.vector > 1 ? 1 : 2) * passes;
  }
  auto walk = finished(std::move(layout), piece, problem.axes);
  walk.drawn_values = draws * static_cast<double>(product(piece.shape));
  return walk;
}

LineWalk general_walk(const Program& program, const Piece& piece, std::uint64_t reads) {
  const auto results = program.results.size();
  const auto views = results + program.count(Opcode::load) + program.count(Opcode::position);
  LineLayout layout{.is_general = true, .scalar_words = program.scalars.size()};
  LineAxes axes(Piece{});
  for (std::size_t axis = 0; axis < std::max<std::size_t>(piece.shape.size(), 1); ++axis)
    axes.kept.axes.push_back({piece.shape.empty() ? 1 : piece.shape[axis]});
  for (std::size_t view = 0, own = 0; view < views; ++view) {
    const auto index = static_cast<std::uint8_t>(view);
    layout.views.push_back({.base = index, .strides_of = index, .line = Step::none});
    const bool is_used = view < results || ((reads >> (view - results)) & 1U) != 0;
    for (std::size_t axis = 0; axis < axes.kept.axes.size(); ++axis) {
      auto& [length, strides] = axes.kept.axes[axis];
      strides.push_back(is_used && length > 1 ? piece.views[own].strides[axis] : 0);
    }
    own += is_used ? 1 : 0;
  }
  return finished(std::move(layout), piece, axes);
}

}  // namespace shoal::cuda
