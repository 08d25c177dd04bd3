#include "array/lower/outline.hpp"

#include "array/lower/fusion.hpp"
#include "array/lower/homes.hpp"
#include "array/lower/task_builder.hpp"

namespace shoal {
namespace {

// In row-major order, with the chunk's coordinates in the grid, and its home.
void for_each_chunk(const Grid& grid, const auto& visit) {
  const auto homes = homes_of(grid);
  auto home = homes.begin();
  const auto counts = chunk_counts(grid);
  Dims at(grid.size());
  Box box{at, at};
  do {
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
      box.start[axis] = grid[axis].start(at[axis]);
      box.shape[axis] = grid[axis].length(at[axis]);
    }
    visit(at, box, *home++);
  } while (next_index(at, counts));
}

class OutlineBuilder {
 public:
  explicit OutlineBuilder(const Listing& listing) : values_(find_values(listing)), nodes_(values_.all.size()) {}

  Outline build(std::span<const Fate> fates, std::int64_t memory_bytes) && {
    for (const auto& stage : fuse(values_, memory_bytes)) {
      const auto id = stage.results[0].value;
      values_.all[id].is_opaque() ? add_opaque(id) : add_program(stage);
    }
    auto& structure = graph_.edit();
    for (std::size_t root = 0; root < fates.size(); ++root) {
      const auto& chunks = nodes_[values_.roots[root]];
      const auto count = static_cast<std::uint32_t>(chunks.size());
      const auto homes = fates[root] == Fate::keep_contiguous ? contiguous_homes(count)
                                                              : homes_of(values_.all[values_.roots[root]].node->grid);
      for (std::uint32_t index = 0; index < count; ++index)
        structure.outputs.push_back({chunks[index], fates[root], homes[index], index, count});
    }
    for (const auto& output : structure.outputs) read_cells_.note_whole(output.node);
    read_cells_.tell_tasks(structure);
    return {std::move(items_), std::move(graph_.structure)};
  }

 private:
  void add_program(const Stage& stage) {
    TaskBuilder tasks(graph_, values_, stage, kernel_count_++, nodes_, read_cells_);
    for_each_chunk(stage.domain, [&](const Dims& at, const Box& box, Home home) { tasks.add_task(at, box, home); });
    auto& item = items_.emplace_back(Outline::Item{0, encode(stage.program)});
    item.program.resize(item.program.size() - stage.constants.size());
    for (const auto constant : stage.constants) item.constants.push_back(values_.all[constant].listed_as);
  }

  void add_opaque(ValueId id) {
    const auto& value = values_.all[id];
    const auto& node = *value.node;
    if (const auto* concat = node.as<expr::Concat>()) return join_chunks(id, concat->axis);
    items_.push_back({value.listed_as});
    auto& nodes = nodes_[id];
    for_each_chunk(node.grid, [&](const Dims& /*at*/, const Box& box, Home home) {
      const auto bytes = product(box.shape) * item_bytes(node.dtype);
      if (const auto* blocks = node.as<expr::Blocks>()) {
        nodes.push_back(add_block(value, blocks->task_for(std::ssize(nodes), box), bytes, home));
        if (!blocks->cell.empty()) read_cells_.track(nodes.back(), box, blocks->cell);
      } else if (node.as<expr::Random>() != nullptr) {
        nodes.push_back(add_draw(node, box, bytes, home));
      } else if (node.as<expr::Host>() != nullptr) {
        nodes.push_back(graph_.add(
            {.size_bytes = bytes, .cost = bytes, .source = Source::upload, .home = home, .item = upload_count_++}));
      } else {
        nodes.push_back(graph_.add({.size_bytes = bytes, .source = Source::stored, .item = stored_count_++}));
      }
    });
    if (node.as<expr::Blocks>() != nullptr || node.as<expr::Random>() != nullptr) ++kernel_count_;
  }

  NodeId add_draw(const Expression& node, const Box& box, std::int64_t bytes, Home home) {
    const auto strides = row_major_strides(node.shape());
    Words arguments;
    if (bytes > 0)
      append(arguments, {box.shape, {{0, row_major_strides(box.shape)}, {offset_of(box.start, strides), strides}}});
    return graph_.add({.size_bytes = bytes, .cost = 2 * bytes, .home = home, .item = kernel_count_}, {}, arguments);
  }

  NodeId add_block(const Value& value, const expr::BlockTask& task, std::int64_t bytes, Home home) {
    std::vector<NodeId> inputs;
    inputs.reserve(task.inputs.size());
    for (const auto& [input, chunk, output] : task.inputs)
      inputs.push_back(nodes_[value.inputs[input]][chunk] + output);
    if (task.is_its_input) return inputs[0];
    for (const auto input : inputs) read_cells_.note_whole(input);
    const auto id = graph_.add({.size_bytes = bytes, .cost = task.cost, .home = home, .item = kernel_count_}, inputs,
                               task.arguments);
    for (std::uint32_t output = 0; const auto size_bytes : task.extra_output_bytes)
      graph_.add({.size_bytes = size_bytes, .source = Source::extra, .item = ++output}, {&id, 1});
    return id;
  }

  void join_chunks(ValueId id, int axis) {
    const auto& value = values_.all[id];
    chunk_count(value.node->grid);  // throws if there are too many
    const auto counts = chunk_counts(value.node->grid);
    const auto outer_count = product({counts.begin(), counts.begin() + axis});
    for (std::int64_t outer = 0; outer < outer_count; ++outer) {
      for (const auto input : value.inputs) {
        const auto run = std::ssize(nodes_[input]) / outer_count;
        const auto first = nodes_[input].begin() + outer * run;
        nodes_[id].insert(nodes_[id].end(), first, first + run);
      }
    }
  }

  Values values_;
  ChunkNodes nodes_;
  ReadCells read_cells_;
  Graph graph_;
  std::vector<Outline::Item> items_;
  std::uint32_t kernel_count_ = 0;
  std::uint32_t stored_count_ = 0;
  std::uint32_t upload_count_ = 0;
};

}  // namespace

Outline build_outline(const Listing& listing, std::span<const Fate> fates, std::int64_t memory_bytes) {
  return OutlineBuilder(listing).build(fates, memory_bytes);
}

}  // namespace shoal
