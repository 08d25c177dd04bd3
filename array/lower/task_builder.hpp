#pragma once

#include "array/lower/chunk_nodes.hpp"
#include "array/lower/read_cells.hpp"
#include "array/lower/stage.hpp"
#include "core/ir/graph.hpp"
#include "core/ir/piece.hpp"
#include "core/ir/variant.hpp"

namespace shoal {

// Makes the tasks of one stage that runs a program.
class TaskBuilder {
 public:
  TaskBuilder(Graph& graph, const Values& values, const Stage& stage, std::uint32_t kernel, ChunkNodes& nodes,
              ReadCells& read_cells);

  // For the chunk of the domain with these coordinates. A plain copy of another chunk needs no task.
  void add_task(const Dims& chunk, const Box& box, Home home);

 private:
  // The chunk of a result that a task writes.
  struct Written {
    std::int64_t chunk = 0;
    std::int64_t elements = 1;
  };

  const Expression& node_of(const ArrayUse& use) const { return *values_.all[use.value].node; }
  bool is_partial(const ArrayUse& result) const { return result.route.empty() && node_of(result).rank() > 0; }
  Written written(const ArrayUse& result, const Dims& chunk) const;
  void set_order(const Box& box);
  void split(Box& box, std::size_t axis);
  void add_piece(const Box& box);
  std::int64_t aim(View& view, const ArrayUse& use, const Box& box) const;
  void note_read(NodeId node, const ArrayUse& use, const Box& box);
  void aim_at_partials(View& view, const Box& box) const;
  bool is_plain_copy();

  Graph& graph_;
  const Values& values_;
  const Stage& stage_;
  ChunkNodes& nodes_;
  ReadCells& read_cells_;
  std::uint32_t kernel_;
  Variants variants_;
  std::int64_t cost_of_element_ = 0;

  // Of the task that is being made.
  Box whole_;
  Piece piece_;
  bool only_copies_ = true;
  std::vector<NodeId> inputs_;
  Words arguments_;
};

}  // namespace shoal
