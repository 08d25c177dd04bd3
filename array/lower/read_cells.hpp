#pragma once

#include "core/ir/cell_marks.hpp"
#include "core/ir/graph.hpp"

#include <unordered_map>

namespace shoal {

// Finds which cells of the chunks of stored arrays a graph reads, so that their tasks can leave out the others. The
// rest of such a chunk is undefined, so every use of a node must be noted here.
class ReadCells {
 public:
  // The task of this node can leave out cells of this shape.
  void track(NodeId node, const Box& box, const Dims& cell);
  bool is_tracked(NodeId node) const { return !partial_.empty() && partial_.contains(node); }

  // Someone reads these ranges of a tracked node, which it takes for a chunk of this shape.
  void note_part(NodeId node, const Dims& shape, std::span<const CellMarks::Range> ranges);
  void note_whole(NodeId node) { partial_.erase(node); }

  // Appends the marks to the arguments of each task whose chunk is read only in part.
  void tell_tasks(Structure& structure) const;

 private:
  struct Chunk {
    Box box;
    Dims cell;
    std::optional<CellMarks> marks{};  // from its first read on
  };

  std::unordered_map<NodeId, Chunk> partial_;
};

}  // namespace shoal
