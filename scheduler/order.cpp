#include "scheduler/order.hpp"

#include <numeric>

namespace shoal {
namespace {

class Orderer {
 public:
  explicit Orderer(const Graph& graph)
      : graph_(graph),
        first_consumer_(graph.nodes.size() + 1),
        inputs_left_(graph.nodes.size()),
        done_(graph.nodes.size()) {
    std::vector<bool> needed(graph.nodes.size());
    for (const auto& output : graph.outputs) needed[output.node] = true;
    for (auto id = static_cast<NodeId>(graph.nodes.size()); id-- > 0;) {
      if (!needed[id]) continue;
      inputs_left_[id] = graph.nodes[id].input_count;
      for (const auto input : graph.inputs_of(id)) {
        needed[input] = true;
        ++first_consumer_[input];
      }
    }
    std::partial_sum(first_consumer_.begin(), first_consumer_.end(), first_consumer_.begin());
    consumers_.resize(first_consumer_.back());
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      if (!needed[id]) continue;
      for (const auto input : graph.inputs_of(id)) consumers_[--first_consumer_[input]] = id;
    }
  }

  std::vector<NodeId> order() && {
    for (const auto& output : graph_.outputs) demand(output.node);
    return std::move(order_);
  }

 private:
  // Walks down to the sources that `root` still lacks.
  void demand(NodeId root) {
    path_.assign(1, {root, 0});
    while (!path_.empty()) {
      auto& [id, next_input] = path_.back();
      const auto inputs = graph_.inputs_of(id);
      if (!done_[id] && inputs.empty()) emit(id);
      if (done_[id]) {
        path_.pop_back();
      } else {
        path_.emplace_back(inputs[next_input++], 0);
      }
    }
  }

  // Emits a source, and everything that it lets run.
  void emit(NodeId source) {
    ready_.assign(1, source);
    while (!ready_.empty()) {
      const auto id = ready_.back();
      ready_.pop_back();
      done_[id] = true;
      order_.push_back(id);
      for (auto edge = first_consumer_[id]; edge < first_consumer_[id + 1]; ++edge) {
        if (--inputs_left_[consumers_[edge]] == 0) ready_.push_back(consumers_[edge]);
      }
    }
  }

  const Graph& graph_;
  std::vector<std::uint32_t> first_consumer_;
  std::vector<NodeId> consumers_;  // of each node, the latest first
  std::vector<std::uint32_t> inputs_left_;
  std::vector<bool> done_;
  std::vector<std::pair<NodeId, std::uint32_t>> path_;
  std::vector<NodeId> ready_;
  std::vector<NodeId> order_;
};

}  // namespace

std::vector<NodeId> depth_first_order(const Graph& graph) { return Orderer(graph).order(); }

}  // namespace shoal
