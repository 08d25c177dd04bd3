#include "array/lower/task_builder.hpp"

#include "core/base/invariants.hpp"

#include <algorithm>

namespace shoal {
namespace {

// Looking only among the latest inputs keeps a task of many pieces linear. A repeat is harmless.
constexpr std::ptrdiff_t recent_inputs = 2 * max_views;

// The arithmetic, by weight_of(), that takes as long as writing a byte.
constexpr int weight_of_a_byte = 4;

bool is_needed_in(const Route& route, const Box& box) {
  return std::ranges::all_of(route, [&](const AxisRoute& each) {
    return each.axis == AxisMap::fixed ||
           each.is_needed(box.start[each.axis], box.start[each.axis] + box.shape[each.axis]);
  });
}

void add_breaks(const Route& route, const Grid* chunks, const Box& box, std::size_t axis, Dims& breaks) {
  for (std::size_t own = 0; own < route.size(); ++own) {
    if (route[own].axis != static_cast<int>(axis) || !is_needed_in(route, box)) continue;
    route[own].add_breaks(box.start[axis], box.start[axis] + box.shape[axis],
                          chunks != nullptr ? &(*chunks)[own] : nullptr, breaks);
  }
}

}  // namespace

TaskBuilder::TaskBuilder(Graph& graph, const Values& values, const Stage& stage, std::uint32_t kernel,
                         ChunkNodes& nodes, ReadCells& read_cells)
    : graph_(graph),
      values_(values),
      stage_(stage),
      nodes_(nodes),
      read_cells_(read_cells),
      kernel_(kernel),
      variants_(stage.program) {
  piece_.reduced_axes = stage.reduced_axes;
  cost_of_element_ =
      std::max<std::int64_t>(item_bytes(stage.program.result_dtype(0)), weight_of(stage.program) / weight_of_a_byte);
  for (const auto& result : stage.results) nodes.all_of(result.value).resize(chunk_count(node_of(result).grid));
}

void TaskBuilder::add_task(const Dims& chunk, const Box& box, Home home) {
  inputs_.clear();
  arguments_.clear();
  only_copies_ = stage_.results.size() == 1 && stage_.reduced_axes == 0;
  whole_ = box;
  if (product(box.shape) > 0) {
    set_order(box);
    auto part = box;
    split(part, 0);
  }
  NodeId task = 0;
  for (std::uint32_t index = 0; const auto& result : stage_.results) {
    const auto [place, elements] = written(result, chunk);
    const auto item = item_bytes(node_of(result).dtype);
    auto& node = nodes_.all_of(result.value)[place];
    if (index > 0) {
      node = graph_.add({.size_bytes = elements * item, .source = Source::extra, .item = index}, {&task, 1});
    } else if (only_copies_ && inputs_.size() == 1 && graph_.nodes()[inputs_[0]].size_bytes == elements * item) {
      node = inputs_[0];
    } else {
      node = task =
          graph_.add({.size_bytes = elements * item,
                      .cost = std::min(product(box.shape), max_elements / cost_of_element_) * cost_of_element_,
                      .home = home,
                      .item = kernel_},
                     inputs_, arguments_);
    }
    ++index;
  }
}

TaskBuilder::Written TaskBuilder::written(const ArrayUse& result, const Dims& chunk) const {
  const auto& grid = node_of(result).grid;
  Dims own(is_partial(result) ? 1 : 0);
  for (std::size_t axis = 0; is_partial(result) && axis < chunk.size(); ++axis) {
    if (piece_.is_reduced(axis)) {
      own[0] = own[0] * stage_.domain[axis].count() + chunk[axis];
    } else {
      own.push_back(chunk[axis]);
    }
  }
  for (const auto& each : result.route) own.push_back(each.axis == AxisMap::fixed ? 0 : chunk[each.axis]);
  Written written;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    written = {written.chunk * grid[axis].count() + own[axis], written.elements * grid[axis].length(own[axis])};
  }
  return written;
}

void TaskBuilder::set_order(const Box& box) {
  if (stage_.reduced_axes == 0) return;
  Dims line;
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
    if (piece_.is_reduced(axis)) line.push_back(box.shape[axis]);
  }
  piece_.order = stage_.whole_lines ? *stage_.whole_lines : order_of_chunk(stage_.domain, stage_.reduced_axes, line);
  piece_.segment_stride = product(box.shape) / product(line);
}

// Into boxes on each of which every route is linear, and stays within one chunk.
void TaskBuilder::split(Box& box, std::size_t axis) {
  if (axis == box.shape.size()) return add_piece(box);
  const auto first = box.start[axis];
  const auto end = first + box.shape[axis];
  Dims breaks{end};
  for (const auto& read : stage_.reads) {
    const auto& node = node_of(read);
    add_breaks(read.route, node.as<expr::Position>() != nullptr ? nullptr : &node.grid, box, axis, breaks);
  }
  for (const auto& choice : stage_.choices) add_breaks(choice, nullptr, box, axis, breaks);
  std::ranges::sort(breaks);
  breaks.erase(std::ranges::unique(breaks).begin(), breaks.end());
  invariant(breaks.size() == 1 || !piece_.is_reduced(axis), "a line lies within one piece");
  for (const auto next : breaks) {
    box.shape[axis] = next - box.start[axis];
    split(box, axis + 1);
    box.start[axis] = next;
  }
  box.start[axis] = first;
  box.shape[axis] = end - first;
}

void TaskBuilder::add_piece(const Box& box) {
  piece_.shape = box.shape;
  piece_.choices = 0;
  for (std::size_t choice = 0; choice < stage_.choices.size(); ++choice) {
    if (is_needed_in(stage_.choices[choice], box)) piece_.choices |= std::uint64_t{1} << choice;
  }
  piece_.views.clear();
  for (const auto& result : stage_.results) {
    auto& view = piece_.views.emplace_back();
    is_partial(result) ? aim_at_partials(view, box) : void(aim(view, result, box));
  }
  for (auto is_read = variants_.reads(piece_.choices); const auto& read : stage_.reads) {
    if ((std::exchange(is_read, is_read >> 1U) & 1U) == 0) continue;
    auto& view = piece_.views.emplace_back();
    const auto chunk = aim(view, read, box);
    if (node_of(read).as<expr::Position>() != nullptr) continue;
    const auto node = nodes_.at(read.value, chunk);
    if (read_cells_.is_tracked(node)) note_read(node, read, box);
    view.input =
        std::find(inputs_.end() - std::min(std::ssize(inputs_), recent_inputs), inputs_.end(), node) - inputs_.begin();
    if (view.input == inputs_.size()) inputs_.push_back(node);
  }
  only_copies_ = only_copies_ && is_plain_copy();
  append(arguments_, piece_, stage_.results.size());
}

// Returns the chunk that the view is of.
std::int64_t TaskBuilder::aim(View& view, const ArrayUse& use, const Box& box) const {
  const auto& node = node_of(use);
  // Positions that are stored are written into a chunk, like any other result.
  const bool is_result = std::ranges::any_of(stage_.results, [&](const ArrayUse& result) { return &result == &use; });
  const auto* position = is_result ? nullptr : node.as<expr::Position>();
  view.strides.assign(box.shape.size(), 0);
  std::int64_t chunk = 0;
  std::int64_t chunk_stride = 1;
  std::int64_t stride = 1;
  for (auto axis = use.route.size(); axis-- > 0;) {
    const auto outer = use.route[axis].axis;
    const auto index = outer == AxisMap::fixed ? 0 : box.start[outer];
    const auto& stretch = use.route[axis].at(index);
    const auto first = stretch.start + stretch.step * index;
    if (position != nullptr) stride = position->strides[axis];
    if (outer != AxisMap::fixed) view.strides[outer] += stretch.step * stride;
    view.offset += first * stride;
    if (position != nullptr) continue;
    const auto& cuts = node.grid[axis];
    const auto along = cuts.find(first);
    view.offset -= cuts.start(along) * stride;
    stride *= cuts.length(along);
    chunk += along * chunk_stride;
    chunk_stride *= cuts.count();
  }
  return chunk;
}

void TaskBuilder::note_read(NodeId node, const ArrayUse& use, const Box& box) {
  std::vector<CellMarks::Range> ranges;
  Dims shape;
  for (std::size_t axis = 0; axis < use.route.size(); ++axis) {
    const auto outer = use.route[axis].axis;
    const auto index = outer == AxisMap::fixed ? 0 : box.start[outer];
    const auto& stretch = use.route[axis].at(index);
    const auto first = stretch.start + stretch.step * index;
    const auto& cuts = node_of(use).grid[axis];
    const auto along = cuts.find(first);
    ranges.push_back({first - cuts.start(along), stretch.step, outer == AxisMap::fixed ? 1 : box.shape[outer]});
    shape.push_back(cuts.length(along));
  }
  read_cells_.note_part(node, shape, ranges);
}

void TaskBuilder::aim_at_partials(View& view, const Box& box) const {
  view.strides.assign(box.shape.size(), 0);
  std::int64_t stride = 1;
  for (auto axis = box.shape.size(); axis-- > 0;) {
    if (piece_.is_reduced(axis)) continue;
    view.strides[axis] = stride;
    view.offset += (box.start[axis] - whole_.start[axis]) * stride;
    stride *= whole_.shape[axis];
  }
}

bool TaskBuilder::is_plain_copy() {
  const auto& instructions = variants_.program(piece_.choices).instructions;
  if (instructions.size() != 1 || instructions[0].code != Opcode::load) return false;
  const auto& to = piece_.views[0];
  const auto& from = piece_.views[1];
  for (std::size_t axis = 0; axis < piece_.shape.size(); ++axis) {
    if (piece_.shape[axis] > 1 && to.strides[axis] != from.strides[axis]) return false;
  }
  return to.offset == from.offset;
}

}  // namespace shoal
