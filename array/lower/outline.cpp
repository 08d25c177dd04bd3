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

// The tasks of so many chunks take about a millisecond to describe.
constexpr std::int64_t many_chunks = 1024;

bool is_vast_source(const Expression& node) {
  return node.as<expr::Blocks>() != nullptr && node.inputs.empty() && product(chunk_counts(node.grid)) > many_chunks;
}

class OutlineBuilder {
 public:
  explicit OutlineBuilder(const Listing& listing) : values_(find_values(listing)), nodes_(values_) {}

  Outline build(std::span<const Fate> fates, std::int64_t memory_bytes) && {
    for (const auto& stage : fuse(values_, memory_bytes)) {
      const auto id = stage.results[0].value;
      values_.all[id].is_opaque() ? add_opaque(id) : add_program(stage);
    }
    for (const auto root : values_.roots) nodes_.all_of(root);
    auto& structure = graph_.edit();
    for (std::size_t root = 0; root < fates.size(); ++root) {
      const auto& chunks = nodes_.all_of(values_.roots[root]);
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
    if (is_vast_source(node)) {
      return nodes_.make_on_demand(id, [this, &value, kernel = kernel_count_++](std::int64_t chunk) {
        const auto& grid = value.node->grid;
        return add_block(value, kernel, chunk, chunk_box(grid, chunk), home_of(grid, chunk));
      });
    }
    auto& nodes = nodes_.all_of(id);
    for_each_chunk(node.grid, [&](const Dims& /*at*/, const Box& box, Home home) {
      const auto bytes = product(box.shape) * item_bytes(node.dtype);
      if (node.as<expr::Blocks>() != nullptr) {
        nodes.push_back(add_block(value, kernel_count_, std::ssize(nodes), box, home));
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

  NodeId add_block(const Value& value, std::uint32_t kernel, std::int64_t own_chunk, const Box& box, Home home) {
    const auto& blocks = *value.node->as<expr::Blocks>();
    const auto task = blocks.task_for(own_chunk, box);
    std::vector<NodeId> inputs;
    inputs.reserve(task.inputs.size());
    for (const auto& [input, chunk, output] : task.inputs)
      inputs.push_back(nodes_.at(value.inputs[input], chunk) + output);
    if (task.is_its_input) return inputs[0];
    for (const auto input : inputs) read_cells_.note_whole(input);
    const auto bytes = product(box.shape) * item_bytes(value.node->dtype);
    const auto id =
        graph_.add({.size_bytes = bytes, .cost = task.cost, .home = home, .item = kernel}, inputs, task.arguments);
    for (std::uint32_t output = 0; const auto size_bytes : task.extra_output_bytes)
      graph_.add({.size_bytes = size_bytes, .source = Source::extra, .item = ++output}, {&id, 1});
    if (!blocks.cell.empty()) read_cells_.track(id, box, blocks.cell);
    return id;
  }

  void join_chunks(ValueId id, int axis) {
    const auto& value = values_.all[id];
    chunk_count(value.node->grid);  // throws if there are too many
    const auto counts = chunk_counts(value.node->grid);
    const auto outer_count = product({counts.begin(), counts.begin() + axis});
    auto& nodes = nodes_.all_of(id);
    for (std::int64_t outer = 0; outer < outer_count; ++outer) {
      for (const auto input : value.inputs) {
        const auto& own = nodes_.all_of(input);
        const auto run = std::ssize(own) / outer_count;
        nodes.insert(nodes.end(), own.begin() + outer * run, own.begin() + (outer + 1) * run);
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
