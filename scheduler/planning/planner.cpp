#include "scheduler/planning/planner.hpp"

#include "scheduler/planning/order.hpp"
#include "scheduler/planning/parts.hpp"
#include "scheduler/planning/placement.hpp"
#include "scheduler/planning/remaking.hpp"
#include "scheduler/planning/shares.hpp"
#include "scheduler/planning/timetable.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

namespace shoal {
namespace {

std::uint32_t next_index(const auto& vector) { return static_cast<std::uint32_t>(vector.size()); }

// Makes blank plans: without kernels, stored chunks or the id of the graph.
class Cutter {
 public:
  Cutter(const Graph& graph, const WorkerSet& worker_set, std::vector<WorkerIndex> worker_of)
      : graph_(graph),
        worker_set_(worker_set),
        workers_(worker_set.workers),
        worker_of_(std::move(worker_of)),
        local_id_(graph.nodes().size()),
        planned_{std::vector<Plan>(workers_.size()),
                 {},
                 {},
                 std::vector<WorkerId>(graph.outputs().size()),
                 std::vector<Planned::Items>(workers_.size())} {}

  Planned cut(std::span<const NodeId> order) && {
    std::vector<std::uint32_t> priority_of(graph_.nodes().size());
    for (std::uint32_t priority = 0; priority < order.size(); ++priority) priority_of[order[priority]] = priority;
    std::vector<std::uint32_t> outputs(graph_.outputs().size());
    std::iota(outputs.begin(), outputs.end(), 0);
    std::ranges::sort(outputs, {}, [&](auto output) { return priority_of[graph_.outputs()[output].node]; });

    reserve(order);
    auto output = outputs.begin();
    for (const auto id : order) {
      add_node(id);
      for (; output != outputs.end() && graph_.outputs()[*output].node == id; ++output) add_output(*output);
      ++priority_;
    }
    return std::move(planned_);
  }

 private:
  struct Holder {
    WorkerIndex worker;
    NodeId node;  // in its plan
  };

  using Holders = boost::container::small_vector<Holder, 2>;  // in the order in which they get a chunk

  static std::uint64_t key(std::uint32_t index, WorkerIndex worker) { return std::uint64_t{index} << 32 | worker; }

  // Vectors that grew by doubling would take up to three times the memory.
  void reserve(std::span<const NodeId> order) {
    struct Sizes {
      std::size_t nodes = 0, inputs = 0, arguments = 0;
    };
    std::vector<Sizes> sizes(workers_.size());
    for (const auto id : order) {
      auto& own = sizes[worker_of_[id]];
      ++own.nodes;
      for (const auto input : graph_.inputs_of(id)) own.nodes += worker_of_[input] != worker_of_[id] ? 1 : 0;
      own.inputs += graph_.nodes()[id].input_count;
      own.arguments += graph_.nodes()[id].argument_count;
    }
    for (std::size_t worker = 0; worker < sizes.size(); ++worker) {
      auto& plan = planned_.plans[worker];
      auto& structure = plan.part.edit();
      structure.nodes.reserve(sizes[worker].nodes);
      structure.inputs.reserve(sizes[worker].inputs);
      structure.arguments.reserve(sizes[worker].arguments);
      plan.priorities.reserve(sizes[worker].nodes);
    }
  }

  void add_node(NodeId id) {
    const auto worker = worker_of_[id];
    auto& items = planned_.items[worker];
    auto node = graph_.nodes()[id];
    if (node.source == Source::task) {
      const auto [entry, is_new] = kernels_.try_emplace(key(node.item, worker), next_index(items.kernels));
      if (is_new) items.kernels.push_back(node.item);
      node.item = entry->second;
    } else if (node.source == Source::stored) {
      items.stored.push_back(node.item);
      node.item = next_index(items.stored) - 1;
    } else if (node.source == Source::upload && std::ranges::count(planned_.upload_to, workers_[worker]) == 0) {
      planned_.upload_to.push_back(workers_[worker]);
    }
    // Each worker begins at another input, so that they do not all ask the same holder first.
    const auto inputs = graph_.inputs_of(id);
    inputs_.resize(inputs.size());
    for (std::size_t step = 0; step < inputs.size(); ++step) {
      const auto index = (step + inputs.size() * worker / workers_.size()) % inputs.size();
      inputs_[index] = bring(inputs[index], worker);
    }
    local_id_[id] = planned_.plans[worker].part.add(node, inputs_, graph_.arguments_of(id));
    planned_.plans[worker].priorities.push_back(priority_);
  }

  void add_output(std::uint32_t index) {
    const auto& output = graph_.outputs()[index];
    auto worker = worker_of_[output.node];
    if (output.fate == Fate::keep_contiguous)
      worker = contiguous_worker(output.index, output.count, next_index(workers_));
    if (output.fate == Fate::keep_elsewhere) worker = peer_of(worker);
    planned_.output_at[index] = workers_[worker];
    if (output.fate == Fate::fetch) {
      planned_.deliveries.push_back({index, workers_[worker], add_export({worker, local_id_[output.node]})});
    } else {
      planned_.plans[worker].keeps.push_back({0, index, bring(output.node, worker)});
    }
  }

  // The workers of one host have different peers, as far as there are enough.
  WorkerIndex peer_of(WorkerIndex worker) {
    if (peers_.empty()) {
      std::vector<WorkerIndex> by_host(worker_set_.size());
      std::iota(by_host.begin(), by_host.end(), 0);
      const auto host_of = [this](WorkerIndex each) { return worker_set_.host_of(each); };
      std::ranges::stable_sort(by_host, {}, host_of);
      peers_.resize(by_host.size());
      for (auto own = by_host.begin(); own != by_host.end(); ++own) {
        const auto neighbours = std::ranges::equal_range(by_host, host_of(*own), {}, host_of);
        const auto others = std::ssize(by_host) - std::ssize(neighbours);
        const auto peer = others == 0 ? own + 1 - by_host.begin()
                                      : neighbours.end() - by_host.begin() + (own - neighbours.begin()) % others;
        peers_[*own] = by_host[peer % std::ssize(by_host)];
      }
    }
    return peers_[worker];
  }

  std::uint32_t add_export(Holder holder) {
    auto& exports = planned_.plans[holder.worker].exports;
    exports.push_back({holder.node, priority_});
    return next_index(exports) - 1;
  }

  // The node that holds `id`'s chunk in the plan of `worker`. A chunk crosses to a worker at most once, and to a host
  // too.
  NodeId bring(NodeId id, WorkerIndex worker) {
    if (worker_of_[id] == worker) return local_id_[id];
    const auto [entry, is_new] = copies_.try_emplace(key(id, worker));
    if (is_new) {
      auto& plan = planned_.plans[worker];
      entry->second = plan.part.add(
          {.size_bytes = graph_.nodes()[id].size_bytes, .source = Source::remote, .item = next_index(plan.remotes)});
      plan.priorities.push_back(priority_);
      const auto holder = source_for(id, {worker, entry->second});
      plan.remotes.push_back({workers_[holder.worker], add_export(holder)});
    }
    return entry->second;
  }

  // A chunk that many need spreads as a binomial tree over the hosts, and as another within each host.
  Holder source_for(NodeId id, Holder receiver) {
    const Holder origin{worker_of_[id], local_id_[id]};
    const auto join = [&](Holders& tree) {
      tree.push_back(receiver);
      return tree[tree.size() - 1 - std::bit_floor(tree.size() - 1)];
    };
    const auto host = worker_set_.host_of(receiver.worker);
    auto& neighbours = on_host_[key(id, host)];
    if (neighbours.empty() && host == worker_set_.host_of(origin.worker)) neighbours.push_back(origin);
    if (!neighbours.empty()) return join(neighbours);
    neighbours.push_back(receiver);
    return join(first_on_hosts_.try_emplace(id, 1, origin).first->second);
  }

  const Graph& graph_;
  const WorkerSet& worker_set_;
  std::span<const WorkerId> workers_;
  std::vector<WorkerIndex> worker_of_;
  std::vector<WorkerIndex> peers_;
  std::vector<NodeId> local_id_;
  std::unordered_map<std::uint64_t, NodeId> copies_;
  std::unordered_map<std::uint64_t, Holders> on_host_;
  std::unordered_map<NodeId, Holders> first_on_hosts_;
  std::unordered_map<std::uint64_t, std::uint32_t> kernels_;
  std::vector<NodeId> inputs_;
  std::uint32_t priority_ = 0;
  Planned planned_;
};

Planned blank_plans(const Graph& given, const WorkerSet& worker_set) {
  auto graph = given;
  auto order = depth_first_order(graph);
  remake_for_later_passes(graph, order, worker_set);
  const bool is_alone = worker_set.size() == 1;
  std::vector<WorkerIndex> worker_of(graph.nodes().size());
  {
    const auto read_bytes = is_alone ? std::vector<std::int64_t>() : bytes_read(graph, order);
    if (!is_alone) worker_of = place(graph, order, read_bytes, worker_set);
    pack_parts(graph, order, worker_of, read_bytes, worker_set);
  }
  if (!is_alone) order = timetable(graph, order, worker_of, worker_set);
  auto planned = Cutter(graph, worker_set, std::move(worker_of)).cut(order);
  planned.added_kernels.assign(graph.kernels.begin() + std::ssize(given.kernels), graph.kernels.end());
  return planned;
}

Planned filled_in(Planned planned, RequestId id, const Graph& graph) {
  const auto own = graph.kernels.size();
  for (std::size_t worker = 0; worker < planned.plans.size(); ++worker) {
    auto& plan = planned.plans[worker];
    const auto& [kernels, stored] = planned.items[worker];
    plan.part.kernels.reserve(kernels.size());
    for (const auto index : kernels)
      plan.part.kernels.push_back(index < own ? graph.kernels[index] : planned.added_kernels[index - own]);
    plan.part.stored.resize(stored.size());
    std::ranges::transform(stored, plan.part.stored.begin(), [&](auto index) { return graph.stored[index]; });
    for (auto& keep : plan.keeps) keep.graph = id;
  }
  return planned;
}

}  // namespace

Planned plan_graph(RequestId id, const Graph& graph, const WorkerSet& worker_set) {
  return filled_in(blank_plans(graph, worker_set), id, graph);
}

Planned PlanCache::plan(RequestId id, const Graph& graph, const WorkerSet& worker_set) {
  if (!graph.structure->may_recur) return plan_graph(id, graph, worker_set);
  const std::pair key(graph.structure, worker_set);
  if (const auto* blank = blanks_.find(key)) return filled_in(*blank, id, graph);
  auto blank = blank_plans(graph, worker_set);
  for (auto& plan : blank.plans) plan.part.edit().may_recur = true;
  blanks_.add(key, blank);
  return filled_in(std::move(blank), id, graph);
}

}  // namespace shoal
