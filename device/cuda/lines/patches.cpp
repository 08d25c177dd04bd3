#include "device/cuda/lines/patches.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace shoal::cuda {
namespace {

constexpr std::int64_t word_bytes = 8;
constexpr std::int64_t widest_load_bytes = 16;
// A thread whose elements of one view take more than this leaves gaps between the loads of a warp.
constexpr std::int64_t max_run_bytes = 32;
// What a thread should have asked for before it waits, without lines and with them.
constexpr std::int64_t map_bytes_in_flight = 32;
constexpr std::int64_t fold_bytes_in_flight = 64;
// The weight of a program times the elements that are unrolled. The compiler's time grows with it.
constexpr std::int64_t max_code = 1400;
constexpr std::int64_t max_held_code = 3000;
// The registers of a thread hold so many elements of a line, and so many bytes of a stencil's patch.
constexpr std::int64_t max_held_elements = 64;
constexpr std::int64_t max_patch_bytes = 384;
// Fewer threads leave a GPU waiting for memory.
constexpr std::int64_t min_threads = 1 << 15;
// A last axis of this length is taken whole, as array/lower/draft_domain.cpp expects.
constexpr std::int64_t max_unrolled_length = 4;

int power_of_two_to(std::int64_t count) {
  return static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(std::clamp<std::int64_t>(count, 1, 1024))));
}

class PatchChooser {
 public:
  PatchChooser(const PatchProblem& problem, LineLayout& layout)
      : problem_(problem),
        layout_(layout),
        kept_(problem.axes.kept),
        line_(problem.axes.line),
        weight_(std::max(weight_of(problem.program), 1)),
        most_elements_(power_of_two_to(max_code / weight_)) {}

  void choose_for_map() {
    const bool repeats = std::ranges::count(layout_.views, Step::none, &ViewLayout::column) > 0;
    if (kept_.axes.size() > 1 && repeats && takes_last_axis_whole()) return;
    layout_.columns = layout_.vector = widest_vector(kept_.axes.back(), most_elements_);
    for (std::size_t view = 0; view < layout_.views.size(); ++view) {
      if (may_be_misplaced(view)) layout_.views[view].phase = phase_of(view);
    }
    // The rows of a stencil's patch share most of their loads.
    std::set<std::pair<int, int>> strips;
    std::int64_t bytes = 0;
    bool is_stencil = false;
    for (auto view = problem_.program.results.size(); view < layout_.views.size(); ++view) {
      const auto& own = layout_.views[view];
      is_stencil = is_stencil || own.row_shift != 0;
      if (is_read(view) && own.column != Step::none && strips.emplace(own.base, own.column_shift).second)
        bytes += item_bytes(problem_.types[view].dtype) * layout_.columns;
    }
    const auto wanted = is_stencil  ? std::min<std::int64_t>(max_patch_bytes / std::max<std::int64_t>(bytes, 1), 8)
                        : bytes > 0 ? std::min<std::int64_t>(map_bytes_in_flight / bytes, 8)
                                    : 2;
    const auto room = kept_.axes.size() > 1 ? kept_.axes.end()[-2].length : kept_.size / layout_.columns;
    layout_.rows = power_of_two_to(std::min(
        {wanted, room, std::int64_t{most_elements_ / layout_.columns}, kept_.size / layout_.columns / min_threads}));
  }

  void choose_for_lines() {
    const auto& order = problem_.piece.order;
    const auto accumulators = static_cast<int>(order.accumulators);
    const auto segment_length = order.segment_length(line_.size);
    steps_ = segment_length / accumulators;
    passes_again_ = passes_of(problem_.program) > 1;
    const bool is_whole = takes_last_axis_whole();
    const auto* across = !is_whole ? &kept_.axes.back() : kept_.axes.size() > 1 ? &kept_.axes.end()[-2] : nullptr;
    layout_.lanes_are_neighbours = across == nullptr || across->length == 1 ||
                                   problem_.axes.runs_along_lines(problem_.piece, *across).value_or(accumulators >= 32);
    if (layout_.lanes_are_neighbours && !is_whole && !line_.axes.empty()) {
      layout_.vector = widest_vector(line_.axes.back(), std::min(accumulators, most_elements_));
    } else if (!layout_.lanes_are_neighbours) {
      layout_.adjacent = std::max(accumulators / 32, 1);
      if (!is_whole) layout_.vector = widest_vector(*across, std::min(8, most_elements_) / layout_.adjacent);
    }
    const auto threads = kept_.size * order.segments * accumulators / layout_.adjacent;
    const bool draws =
        std::ranges::any_of(layout_.views, [](const ViewLayout& view) { return view.drawn.has_value(); });
    while (layout_.vector > (draws ? 2 : 1) && (threads / layout_.vector < min_threads ||
                                                (passes_again_ && !can_hold(layout_.vector * layout_.adjacent * 2)))) {
      layout_.vector /= 2;
    }
    if (layout_.vector > 1) (layout_.lanes_are_neighbours ? layout_.adjacent : layout_.columns) = layout_.vector;
    // Folding across lanes costs more than a few elements do.
    while (layout_.adjacent < accumulators && steps_ * layout_.adjacent < 8 && 2 * step_elements() <= most_elements_ &&
           kept_.size >= min_threads) {
      layout_.adjacent *= 2;
    }
    layout_.lanes = accumulators / layout_.adjacent;
    layout_.has_segments = order.segments > 1;
    layout_.is_held = passes_again_ && can_hold(step_elements());
    const auto in_flight = std::clamp<std::int64_t>(fold_bytes_in_flight / bytes_along_line(), 1, most_elements_);
    const std::int64_t unrolled =
        std::max(power_of_two_to(in_flight / step_elements()), in_flight < most_elements_ ? 2 : 1);
    layout_.steps = static_cast<int>(layout_.is_held ? steps_ : std::min(steps_, unrolled));
    layout_.is_exact = line_.size % segment_length == 0 && steps_ % layout_.steps == 0;
  }

 private:
  bool is_read(std::size_t view) const { return problem_.types[view].in_memory && !layout_.views[view].drawn; }
  bool may_be_misplaced(std::size_t view) const {
    return !layout_.has_lines && view >= problem_.program.results.size() && is_read(view) &&
           layout_.views[view].column == Step::unit;
  }
  int step_elements() const { return layout_.adjacent * layout_.columns; }
  bool can_hold(std::int64_t elements_of_a_step) const {
    return steps_ * elements_of_a_step <= std::min(max_held_elements, max_held_code / weight_);
  }

  bool takes_last_axis_whole() {
    const auto length = kept_.axes.back().length;
    const bool is_short = length > 1 && length <= max_unrolled_length;
    if (is_short) layout_.columns = static_cast<int>(length);
    return is_short;
  }

  std::optional<std::int8_t> phase_of(std::size_t view) const {
    const auto bytes = item_bytes(problem_.types[view].dtype);
    const auto aligned = std::min<std::int64_t>(layout_.vector, widest_load_bytes / bytes);
    const auto phase = problem_.origins[view] / bytes % aligned;
    const auto is_uneven = [&](const Axis& axis) { return axis.strides[view] % aligned != 0; };
    if (std::any_of(kept_.axes.begin(), kept_.axes.end() - 1, is_uneven) || (phase != 0 && aligned < layout_.vector))
      return {};
    return static_cast<std::int8_t>(phase);
  }

  // That an element reads.
  std::int64_t bytes_along_line() const {
    std::int64_t bytes = 0;
    for (auto view = problem_.program.results.size(); view < layout_.views.size(); ++view) {
      if (is_read(view) && layout_.views[view].line != Step::none) bytes += item_bytes(problem_.types[view].dtype);
    }
    return bytes > 0 ? bytes : word_bytes;
  }

  // The most elements along an axis that every view which moves along it can load or store at once, but for those that
  // may be misplaced.
  int widest_vector(const Axis& along, int most) const {
    std::int64_t narrowest = word_bytes;
    std::int64_t widest = 1;
    std::int64_t allowed = along.length | std::max(most, 1);  // its lowest bit
    for (std::size_t view = 0; view < layout_.views.size(); ++view) {
      const auto& type = problem_.types[view];
      if (!type.in_memory || type.per_line || along.strides[view] == 0) continue;
      if (along.strides[view] != 1) return 1;
      // Random values come in pairs, and cost the same whatever their size.
      const bool is_drawn = layout_.views[view].drawn.has_value();
      const auto bytes = item_bytes(type.dtype);
      narrowest = std::min(narrowest, is_drawn ? 4 : bytes);
      widest = std::max(widest, bytes);
      if (may_be_misplaced(view)) continue;
      const auto aligned = is_drawn ? 2 : widest_load_bytes / bytes;
      auto misplaced = problem_.origins[view] / (is_drawn ? 1 : bytes);
      for (const auto* group : {&kept_, &line_}) {
        for (const auto& axis : group->axes) misplaced |= &axis != &along ? axis.strides[view] : 0;
      }
      allowed |= misplaced & (aligned - 1);
    }
    return power_of_two_to(std::min({allowed & -allowed, widest_load_bytes / narrowest, max_run_bytes / widest}));
  }

  const PatchProblem& problem_;
  LineLayout& layout_;
  const AxisGroup& kept_;
  const AxisGroup& line_;
  std::int64_t weight_;
  int most_elements_;
  std::int64_t steps_ = 1;
  bool passes_again_ = false;
};

}  // namespace

void choose_patches(const PatchProblem& problem, LineLayout& layout) {
  PatchChooser chooser(problem, layout);
  layout.has_lines ? chooser.choose_for_lines() : chooser.choose_for_map();
}

int passes_of(const Program& program) {
  const auto levels = levels_of(program);
  int passes = std::ranges::max(levels, {}, &Level::passes).passes;
  for (const auto& result : program.results) {
    if (!result.per_line) passes = std::max(passes, levels[result.instruction].passes + 1);
  }
  return passes;
}

}  // namespace shoal::cuda
