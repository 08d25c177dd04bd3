#pragma once

#include "core/base/ids.hpp"
#include "core/ir/words.hpp"

#include <memory>
#include <span>
#include <vector>

namespace shoal {

inline constexpr std::int64_t max_graph_nodes = 4'000'000;

// Where a chunk belongs: a point on a line from 1 to 65,535, which the workers share out among themselves in order.
// Arrays with the same grid have the same homes, and neighbouring chunks have homes near each other.
using Home = std::uint16_t;
inline constexpr Home no_home = 0;

// Where a node's chunk comes from, and what its `item` indexes.
enum class Source : std::uint16_t {
  task,    // Graph::kernels
  stored,  // Graph::stored
  upload,  // the chunks that the client holds for this graph
  remote,  // Plan::remotes; only in a plan
  extra,  // the outputs of a task, from 1. It follows that task and its earlier outputs, and has the task as its input.
};

// One chunk, and how to get it.
struct Node {
  std::int64_t size_bytes = 0;
  std::int64_t cost = 0;  // of computing it, as the bytes that could be written in that time
  Source source = Source::task;
  Home home = no_home;
  std::uint32_t item = 0;
  std::uint32_t first_input = 0;
  std::uint32_t input_count = 0;
  std::uint32_t first_argument = 0;
  std::uint32_t argument_count = 0;

  bool operator==(const Node&) const = default;
};

enum class Fate : std::uint16_t {
  fetch,            // goes to the client
  keep,             // stays on whichever worker has it
  keep_contiguous,  // stays on the worker whose equal share of its array it falls in
  keep_elsewhere,   // goes to another worker than the one that has it, on another host if there is one
};

struct Output {
  NodeId node = 0;
  Fate fate = Fate::fetch;
  Home home = no_home;      // in its own array, whichever array the node was made for
  std::uint32_t index = 0;  // among the chunks of its array, row-major
  std::uint32_t count = 1;  // of those chunks

  bool operator==(const Output&) const = default;
};

// All of a graph but its kernels and stored chunks, so that the steps of a loop usually have the same. Nodes come after
// their inputs. Everything is in flat vectors, so a million tasks are a few allocations.
struct Structure {
  std::vector<Node> nodes{};
  std::vector<NodeId> inputs{};
  Words arguments{};
  std::vector<Output> outputs{};
  bool may_recur = false;  // its maker has kept it, so links and the scheduler keep it too

  std::int64_t size_bytes() const;
  bool operator==(const Structure&) const = default;
};

// One that is shared never changes, so its address stands for its contents.
using SharedStructure = std::shared_ptr<const Structure>;

struct Graph {
  std::vector<Words> kernels{};
  std::vector<ChunkId> stored{};
  SharedStructure structure = std::make_shared<Structure>();

  std::span<const Node> nodes() const { return structure->nodes; }
  std::span<const NodeId> inputs() const { return structure->inputs; }
  std::span<const Output> outputs() const { return structure->outputs; }
  std::span<const NodeId> inputs_of(NodeId id) const {
    return inputs().subspan(nodes()[id].first_input, nodes()[id].input_count);
  }
  std::span<const std::int64_t> arguments_of(NodeId id) const {
    return std::span(structure->arguments).subspan(nodes()[id].first_argument, nodes()[id].argument_count);
  }

  // How many outputs a task has besides its own chunk. Their nodes are the next ones.
  std::uint32_t extra_outputs_of(NodeId id) const {
    std::uint32_t count = 0;
    if (nodes()[id].source != Source::task) return count;
    while (id + count + 1 < nodes().size() && nodes()[id + count + 1].source == Source::extra) ++count;
    return count;
  }
  // The task that writes an extra output, or else the node itself.
  NodeId maker_of(NodeId id) const { return nodes()[id].source == Source::extra ? id - nodes()[id].item : id; }

  // Its structure, which is copied first if it is shared.
  Structure& edit();
  // Appends `node` with these inputs and arguments. Throws past the limits of a graph.
  NodeId add(Node node, std::span<const NodeId> node_inputs = {}, std::span<const std::int64_t> node_arguments = {});
};

// Throws unless every index in the graph is in range. Only a plan has remote nodes.
void validate(const Graph& graph, std::size_t remote_count = 0);

}  // namespace shoal
