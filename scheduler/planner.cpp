#include "scheduler/planner.hpp"

#include "scheduler/order.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace shoal {
namespace {

std::uint32_t next_index(const auto& vector) { return static_cast<std::uint32_t>(vector.size()); }

class Cutter {
 public:
  Cutter(RequestId id, const Graph& graph, std::span<const WorkerId> workers, std::vector<Seat> seat_of)
      : id_(id),
        graph_(graph),
        workers_(workers),
        seat_of_(std::move(seat_of)),
        local_id_(graph.nodes.size()),
        planned_{std::vector<Plan>(workers.size()), {}, {}, std::vector<WorkerId>(graph.outputs.size())} {}

  Planned cut(std::span<const NodeId> order) && {
    std::vector<std::uint32_t> priority_of(graph_.nodes.size());
    for (std::uint32_t priority = 0; priority < order.size(); ++priority) priority_of[order[priority]] = priority;
    std::vector<std::uint32_t> outputs(graph_.outputs.size());
    std::iota(outputs.begin(), outputs.end(), 0);
    std::ranges::sort(outputs, {}, [&](auto output) { return priority_of[graph_.outputs[output].node]; });

    auto output = outputs.begin();
    for (const auto id : order) {
      add_node(id);
      for (; output != outputs.end() && graph_.outputs[*output].node == id; ++output) add_output(*output);
      ++priority_;
    }
    return std::move(planned_);
  }

 private:
  static std::uint64_t key(std::uint32_t index, Seat seat) { return std::uint64_t{index} << 32 | seat; }

  void add_node(NodeId id) {
    const auto seat = seat_of_[id];
    auto& part = planned_.plans[seat].part;
    auto node = graph_.nodes[id];
    if (node.source == Source::task) {
      const auto [entry, is_new] = kernels_.try_emplace(key(node.item, seat), next_index(part.kernels));
      if (is_new) part.kernels.push_back(graph_.kernels[node.item]);
      node.item = entry->second;
    } else if (node.source == Source::stored) {
      part.stored.push_back(graph_.stored[node.item]);
      node.item = next_index(part.stored) - 1;
    } else if (std::ranges::find(planned_.upload_to, workers_[seat]) == planned_.upload_to.end()) {
      planned_.upload_to.push_back(workers_[seat]);
    }
    inputs_.clear();
    for (const auto input : graph_.inputs_of(id)) inputs_.push_back(bring(input, seat));
    local_id_[id] = part.add(node, inputs_, graph_.arguments_of(id));
    planned_.plans[seat].priorities.push_back(priority_);
  }

  void add_output(std::uint32_t index) {
    const auto& output = graph_.outputs[index];
    const auto seat =
        output.fate == Fate::keep_contiguous ? contiguous_seat(output, next_index(workers_)) : seat_of_[output.node];
    planned_.output_at[index] = workers_[seat];
    if (output.fate == Fate::fetch) {
      planned_.deliveries.push_back({index, workers_[seat], add_export(output.node)});
    } else {
      planned_.plans[seat].keeps.push_back({id_, index, bring(output.node, seat)});
    }
  }

  std::uint32_t add_export(NodeId id) {
    auto& exports = planned_.plans[seat_of_[id]].exports;
    exports.push_back({local_id_[id], priority_});
    return next_index(exports) - 1;
  }

  // The node that holds `id`'s chunk in the plan of `seat`. A chunk crosses to a worker at most once.
  NodeId bring(NodeId id, Seat seat) {
    if (seat_of_[id] == seat) return local_id_[id];
    const auto [entry, is_new] = copies_.try_emplace(key(id, seat));
    if (is_new) {
      auto& plan = planned_.plans[seat];
      entry->second = plan.part.add(
          {.size_bytes = graph_.nodes[id].size_bytes, .source = Source::remote, .item = next_index(plan.remotes)});
      plan.priorities.push_back(priority_);
      plan.remotes.push_back({workers_[seat_of_[id]], add_export(id)});
    }
    return entry->second;
  }

  RequestId id_;
  const Graph& graph_;
  std::span<const WorkerId> workers_;
  std::vector<Seat> seat_of_;
  std::vector<NodeId> local_id_;
  std::unordered_map<std::uint64_t, NodeId> copies_;
  std::unordered_map<std::uint64_t, std::uint32_t> kernels_;
  std::vector<NodeId> inputs_;
  std::uint32_t priority_ = 0;
  Planned planned_;
};

}  // namespace

Planned plan_graph(RequestId id, const Graph& graph, const Seating& seating) {
  const auto order = depth_first_order(graph);
  return Cutter(id, graph, seating.workers, place(graph, order, seating)).cut(order);
}

}  // namespace shoal
