#include "core/ir/graph.hpp"

#include "core/ir/dims.hpp"
#include "core/ir/dtype_table.hpp"

namespace shoal {
namespace {

// Keeps an encoded graph inside the limit on a message.
constexpr std::size_t max_words = 96'000'000;

void require(bool holds, const char* what) {
  if (!holds) fail(Errc::invalid_argument, "malformed graph: {}", what);
}

bool item_exists(const Graph& graph, const Node& node, std::size_t remote_count) {
  switch (node.source) {
    case Source::task:
      return node.item < graph.kernels.size();
    case Source::stored:
      return node.item < graph.stored.size();
    case Source::upload:
      return true;
    case Source::remote:
      return node.item < remote_count;
    case Source::extra:
      return node.item > 0;
  }
  return false;
}

bool follows_its_task(const Graph& graph, NodeId id) {
  const auto inputs = graph.inputs_of(id);
  return inputs.size() == 1 && inputs[0] == graph.maker_of(id) && inputs[0] == graph.maker_of(id - 1) &&
         graph.nodes()[inputs[0]].source == Source::task;
}

}  // namespace

std::int64_t Structure::size_bytes() const {
  return static_cast<std::int64_t>(std::span(nodes).size_bytes() + std::span(inputs).size_bytes() +
                                   std::span(arguments).size_bytes() + std::span(outputs).size_bytes());
}

Structure& Graph::edit() {
  if (structure.use_count() > 1) structure = std::make_shared<Structure>(*structure);
  return const_cast<Structure&>(*structure);
}

NodeId Graph::add(Node node, std::span<const NodeId> node_inputs, std::span<const std::int64_t> node_arguments) {
  auto& [nodes, inputs, arguments, outputs, may_recur] = edit();
  if (std::ssize(nodes) >= max_graph_nodes || arguments.size() + inputs.size() + node_arguments.size() > max_words) {
    fail(Errc::invalid_argument,
         "the computation is past the limit of {} tasks, or of {} MB to describe them; use larger chunks, or persist "
         "a part of it first",
         max_graph_nodes, max_words * sizeof(std::int64_t) / 1'000'000);
  }
  node.first_input = static_cast<std::uint32_t>(inputs.size());
  node.input_count = static_cast<std::uint32_t>(node_inputs.size());
  node.first_argument = static_cast<std::uint32_t>(arguments.size());
  node.argument_count = static_cast<std::uint32_t>(node_arguments.size());
  inputs.insert(inputs.end(), node_inputs.begin(), node_inputs.end());
  arguments.insert(arguments.end(), node_arguments.begin(), node_arguments.end());
  nodes.push_back(node);
  return static_cast<NodeId>(nodes.size() - 1);
}

void validate(const Graph& graph, std::size_t remote_count) {
  require(std::ssize(graph.nodes()) <= max_graph_nodes, "too many nodes");
  std::size_t inputs = 0;
  std::size_t arguments = 0;
  for (NodeId id = 0; id < graph.nodes().size(); ++id) {
    const auto& node = graph.nodes()[id];
    require(node.size_bytes >= 0 && node.size_bytes <= max_array_bytes && node.cost >= 0, "an impossible size");
    require(item_exists(graph, node, remote_count), "a node refers to nothing");
    require(node.source == Source::task || node.source == Source::extra || node.input_count == 0,
            "only a task has inputs");
    require(node.first_input == inputs && node.first_argument == arguments, "nodes overlap");
    inputs += node.input_count;
    arguments += node.argument_count;
    require(inputs <= graph.inputs().size() && arguments <= graph.structure->arguments.size(), "a node is cut short");
    for (const auto input : graph.inputs_of(id)) require(input < id, "a node comes before its input");
    require(node.source != Source::extra || follows_its_task(graph, id), "an output is apart from its task");
  }
  for (const auto& output : graph.outputs()) {
    require(output.node < graph.nodes().size() && output.fate <= Fate::keep_contiguous && output.index < output.count,
            "an impossible output");
  }
}

}  // namespace shoal
