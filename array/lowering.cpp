#include "array/lowering.hpp"

#include "array/task_builder.hpp"

#include <algorithm>

namespace shoal {
namespace {

// Adds the nodes of one stage to a graph. Each call of a chunk function makes the next chunk, in row-major order.
class StageLowerer {
 public:
  StageLowerer(Lowered& lowered, const Stage& stage, const StageNodes& nodes, std::uint64_t cluster)
      : lowered_(lowered),
        node_(*stage.expression),
        nodes_(nodes),
        tasks_(lowered.graph, stage, nodes),
        cluster_(cluster) {}

  std::vector<NodeId> lower() {
    std::vector<NodeId> nodes(chunk_count(node_.grid));
    const auto& grid = node_.grid;
    const auto counts = chunk_counts(grid);
    Dims at(grid.size());
    Box box{at, at};
    for (; index_ < std::ssize(nodes); ++index_, next_index(at, counts)) {
      for (std::size_t axis = 0; axis < grid.size(); ++axis) {
        box.start[axis] = grid[axis].start(at[axis]);
        box.shape[axis] = grid[axis].length(at[axis]);
      }
      nodes[index_] = std::visit([&](const auto& kind) { return chunk(kind, box); }, node_.kind);
    }
    return nodes;
  }

 private:
  std::int64_t bytes(const Box& box) const { return product(box.shape) * item_bytes(node_.dtype); }

  NodeId chunk(const auto& /*elementwise*/, const Box& box) {
    tasks_.add_piece(box, {.strides = row_major_strides(box.shape)});
    return tasks_.finish(product(box.shape));
  }

  NodeId chunk(const expr::Stored& stored, const Box& box) {
    const auto& chunks = stored.chunks_on(cluster_);
    auto& graph = lowered_.graph;
    if (index_ == 0) lowered_.stored_owners.push_back(stored.owner);
    graph.stored.push_back({chunks.graph, chunks.first + index_});
    return graph.add({.size_bytes = bytes(box), .source = Source::stored, .item = last_index(graph.stored)});
  }

  NodeId chunk(const expr::Host& host, const Box& box) {
    auto& uploads = lowered_.uploads;
    if (index_ == 0) lowered_.upload_sources.push_back(host);
    const auto* start = index_ == 0 ? host.memory.get() : uploads.back().data() + uploads.back().size();
    uploads.emplace_back(start, bytes(box));
    return lowered_.graph.add(
        {.size_bytes = bytes(box), .cost = bytes(box), .source = Source::upload, .item = last_index(uploads)});
  }

  NodeId chunk(const expr::Random& random, const Box& box) {
    auto& graph = lowered_.graph;
    if (index_ == 0) graph.kernels.push_back(encode(random.draw));
    const auto strides = row_major_strides(node_.shape());
    Words arguments;
    if (bytes(box) > 0) {
      append(arguments, {box.shape, {{0, row_major_strides(box.shape)}, {offset_of(box.start, strides), strides}}});
    }
    return graph.add({.size_bytes = bytes(box), .cost = 2 * bytes(box), .item = last_index(graph.kernels)}, {},
                     arguments);
  }

  NodeId chunk(const expr::Blocks& blocks, const Box& box) {
    auto& graph = lowered_.graph;
    if (index_ == 0) graph.kernels.push_back(blocks.kernel);
    const auto task = blocks.task_for(index_, box);
    std::vector<NodeId> inputs;
    inputs.reserve(task.inputs.size());
    for (const auto& [input, chunk] : task.inputs) inputs.push_back(nodes_.at(node_.inputs[input].get())[chunk]);
    if (task.is_its_input) return inputs[0];
    return graph.add({.size_bytes = bytes(box), .cost = task.cost, .item = last_index(graph.kernels)}, inputs,
                     task.arguments);
  }

  NodeId chunk(const expr::Reduce& reduce, const Box& box) {
    // Which of the input's chunks along the reduced axes, and which along the others.
    const auto kept_chunks = chunk_count(node_.grid) / node_.grid[0].count();
    auto reduced_chunk = index_ / kept_chunks;
    const auto& grid = node_.inputs[0]->grid;
    Box input{Dims(grid.size()), Dims(grid.size())};
    View output{.strides = Dims(grid.size())};
    auto kept_axis = box.shape.size();
    std::int64_t stride = 1;
    for (auto axis = grid.size(); axis-- > 0;) {
      if (((reduce.axes >> axis) & 1U) != 0) {
        input.start[axis] = grid[axis].start(reduced_chunk % grid[axis].count());
        input.shape[axis] = grid[axis].length(reduced_chunk % grid[axis].count());
        reduced_chunk /= grid[axis].count();
      } else {
        input.start[axis] = box.start[--kept_axis];
        input.shape[axis] = box.shape[kept_axis];
        output.strides[axis] = stride;
        stride *= input.shape[axis];
      }
    }
    tasks_.add_piece(input, std::move(output), reduce.axes, box.shape[0]);
    return tasks_.finish(product(box.shape));
  }

  // A piece for each of the input's chunks that overlaps the box.
  NodeId chunk(const expr::Rechunk& /*rechunk*/, const Box& box) {
    if (product(box.shape) == 0) return tasks_.finish(0);
    const auto& grid = node_.inputs[0]->grid;
    const auto strides = row_major_strides(box.shape);
    Dims first(grid.size());
    Dims counts(grid.size());
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
      first[axis] = grid[axis].find(box.start[axis]);
      counts[axis] = grid[axis].find(box.start[axis] + box.shape[axis] - 1) - first[axis] + 1;
    }
    auto overlap = box;
    Dims index(grid.size());
    do {
      for (std::size_t axis = 0; axis < grid.size(); ++axis) {
        const auto source = first[axis] + index[axis];
        overlap.start[axis] = std::max(box.start[axis], grid[axis].start(source));
        overlap.shape[axis] =
            std::min(box.start[axis] + box.shape[axis], grid[axis].start(source + 1)) - overlap.start[axis];
      }
      tasks_.add_piece(overlap, {offset_of(overlap.start, strides) - offset_of(box.start, strides), strides});
    } while (next_index(index, counts));
    return tasks_.finish(product(box.shape));
  }

  static std::uint32_t last_index(const auto& vector) { return static_cast<std::uint32_t>(vector.size() - 1); }

  Lowered& lowered_;
  const Expression& node_;
  const StageNodes& nodes_;
  TaskBuilder tasks_;
  std::uint64_t cluster_;
  std::int64_t index_ = 0;
};

// Whether two reductions make the same partial results, as the means do in (a - a.mean()) / a.std().
bool same_reduction(const Stage& a, const Stage& b) {
  const auto same_read = [](const Read& x, const Read& y) { return x.source == y.source && x.map == y.map; };
  return a.expression->as<expr::Reduce>()->axes == b.expression->as<expr::Reduce>()->axes && a.program == b.program &&
         std::ranges::equal(a.reads, b.reads, same_read) && a.expression->grid == b.expression->grid &&
         a.expression->inputs[0]->grid == b.expression->inputs[0]->grid;
}

StageNodes lower_stages(Lowered& lowered, const std::vector<Stage>& stages, std::uint64_t cluster) {
  constexpr std::size_t max_compared = 16;
  StageNodes nodes;
  std::unordered_map<const Expression*, std::vector<const Stage*>> reductions;  // by what they read first
  for (const auto& stage : stages) {
    if (stage.expression->as<expr::Reduce>() != nullptr && !stage.reads.empty()) {
      auto& earlier = reductions[stage.reads[0].source];
      const auto same = std::ranges::find_if(earlier, [&](auto* other) { return same_reduction(stage, *other); });
      if (same != earlier.end()) {
        nodes[stage.expression] = nodes.at((*same)->expression);
        continue;
      }
      if (earlier.size() < max_compared) earlier.push_back(&stage);
    }
    nodes[stage.expression] = StageLowerer(lowered, stage, nodes, cluster).lower();
  }
  return nodes;
}

}  // namespace

Lowered lower(std::span<const Expr> roots, std::span<const Fate> fates, std::uint64_t cluster) {
  Lowered lowered;
  const auto nodes = lower_stages(lowered, fuse(roots), cluster);
  for (std::size_t i = 0; i < roots.size(); ++i) {
    const auto& chunks = nodes.at(roots[i].get());
    const auto count = static_cast<std::uint32_t>(chunks.size());
    for (std::uint32_t index = 0; index < count; ++index) {
      lowered.graph.outputs.push_back({chunks[index], fates[i], index, count});
    }
  }
  return lowered;
}

}  // namespace shoal
