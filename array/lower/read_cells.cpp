#include "array/lower/read_cells.hpp"

#include <algorithm>
#include <utility>

namespace shoal {
namespace {

// A chunk of more cells is read whole. Their marks would take over 128 KiB.
constexpr double max_cells = 1 << 20;

}  // namespace

void ReadCells::track(NodeId node, const Box& box, const Dims& cell) {
  const auto count = CellMarks::count_in(box, cell);
  if (count > 1 && count <= max_cells) partial_.emplace(node, Chunk{box, cell});
}

void ReadCells::note_part(NodeId node, const Dims& shape, std::span<const CellMarks::Range> ranges) {
  auto& [box, cell, marks] = partial_.at(node);
  // A reshape may hand a chunk on as it is.
  if (shape != box.shape) return note_whole(node);
  if (!marks) marks.emplace(box, cell);
  marks->mark(ranges);
  if (marks->are_all_marked()) note_whole(node);
}

void ReadCells::tell_tasks(Structure& structure) const {
  if (std::ranges::none_of(partial_, [](const auto& entry) { return entry.second.marks.has_value(); })) return;
  auto& arguments = structure.arguments;
  const auto old = std::exchange(arguments, {});
  for (NodeId id = 0; id < structure.nodes.size(); ++id) {
    auto& node = structure.nodes[id];
    const auto own = std::span(old).subspan(node.first_argument, node.argument_count);
    node.first_argument = static_cast<std::uint32_t>(arguments.size());
    arguments.insert(arguments.end(), own.begin(), own.end());
    const auto found = partial_.find(id);
    if (found == partial_.end()) continue;
    if (const auto& marks = found->second.marks) {
      arguments.insert(arguments.end(), marks->words().begin(), marks->words().end());
      node.argument_count += static_cast<std::uint32_t>(marks->words().size());
    }
  }
}

}  // namespace shoal
