#include "scheduler/graphs/lineage.hpp"

#include "core/base/byte_size.hpp"
#include "core/ir/dims.hpp"

#include <algorithm>
#include <set>

namespace shoal {
namespace {

std::int64_t bytes_of(const auto& vector) { return static_cast<std::int64_t>(std::span(vector).size_bytes()); }

// An output also has its entry in the catalogue.
std::int64_t bytes_beside_structure(const Graph& graph) {
  constexpr std::int64_t record_bytes = 512;
  auto size_bytes = record_bytes + bytes_of(graph.stored) + 3 * bytes_of(graph.outputs());
  for (const auto& kernel : graph.kernels) size_bytes += bytes_of(kernel);
  return size_bytes;
}

}  // namespace

const Lineage::Recipe& Lineage::add(RequestId id, std::shared_ptr<const Graph> graph, std::span<const ChunkId> inputs,
                                    Origin origin) {
  std::set<RequestId> parents;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (i == 0 || inputs[i].graph != inputs[i - 1].graph) parents.insert(inputs[i].graph);
  }
  Recipe recipe{std::move(graph), next_serial(), origin, {parents.begin(), parents.end()}};
  recipe.rests_on_futures = origin == Origin::futures;
  for (const auto id_of_parent : parents) {
    auto& parent = recipes_.at(id_of_parent);
    ++parent.children;
    recipe.rests_on_futures = recipe.rests_on_futures || parent.rests_on_futures;
    recipe.depth = {std::max(recipe.depth.graphs, parent.depth.graphs + 1),
                    std::clamp(parent.depth.size_bytes + parent.size_bytes, recipe.depth.size_bytes, max_elements)};
  }
  recipe.size_bytes = bytes_beside_structure(*recipe.graph);
  for (const auto& node : recipe.graph->nodes()) {
    if (node.source != Source::upload || origin != Origin::graph) continue;
    recipe.has_uploads = true;
    recipe.size_bytes += std::min(node.size_bytes, limit_.size_bytes);
  }
  return recipes_.emplace(id, std::move(recipe)).first->second;
}

const Lineage::Recipe& Lineage::recipe(RequestId id) const {
  const auto& found = recipes_.at(id);
  if (found.failure) throw Error(*found.failure);
  return found;
}

const Lineage::Recipe* Lineage::find(RequestId id) const {
  const auto found = recipes_.find(id);
  return found != recipes_.end() ? &found->second : nullptr;
}

std::string Lineage::why_forgotten() const {
  return fmt::format("its history is past the limit of {} steps or {}", limit_.graphs, format_bytes(limit_.size_bytes));
}

HistorySize Lineage::history_of(ClientId client) const {
  const auto found = histories_.find(client);
  return found != histories_.end() ? found->second.size : HistorySize();
}

std::vector<RequestId> Lineage::live_graphs(ClientId client) const {
  return {live_.lower_bound(first_request_of(client)), live_.lower_bound(first_request_of(client + 1))};
}

std::vector<Lineage::Forgotten> Lineage::retire(RequestId id, const Catalogue& catalogue, bool may_pass_limit) {
  auto& retired = recipes_.at(id);
  live_.erase(id);
  if (retired.children > 0 && !retired.failure) {
    if (std::exchange(retired.is_history, true)) return {};
    count_in_history(id, retired, 1);
    const auto [graphs, size_bytes] = history_of(client_of(id));
    if (may_pass_limit || (std::cmp_less_equal(graphs, limit_.graphs) && size_bytes <= limit_.size_bytes)) return {};
  }
  return let_go(id, recipes_.extract(id).mapped(), catalogue);
}

std::vector<Lineage::Forgotten> Lineage::replace(RequestId id, std::shared_ptr<const Graph> copier, ChunkRange backup,
                                                 const Catalogue& catalogue) {
  auto& recipe = recipes_.at(id);
  const auto size_bytes = bytes_beside_structure(*copier);
  const auto old = std::exchange(recipe, {.graph = std::move(copier),
                                          .serial = recipe.serial,
                                          .size_bytes = size_bytes,
                                          .backup = backup,
                                          .children = recipe.children,
                                          .is_history = recipe.is_history});
  if (recipe.is_history) count_in_history(id, recipe, 1);
  return let_go(id, old, catalogue);
}

std::vector<Lineage::Forgotten> Lineage::trim(ClientId client, std::int64_t size_bytes, const Catalogue& catalogue) {
  std::vector<std::pair<std::int64_t, RequestId>> largest_first;
  const auto end = recipes_.lower_bound(first_request_of(client + 1));
  for (auto next = recipes_.lower_bound(first_request_of(client)); next != end; ++next) {
    if (next->second.is_history && !catalogue.in_use(next->first))
      largest_first.emplace_back(-next->second.size_bytes, next->first);
  }
  std::ranges::sort(largest_first);
  std::vector<Forgotten> forgotten;
  for (const auto& [order, id] : largest_first) {
    if (history_of(client).size_bytes <= size_bytes) break;
    if (const auto gone = recipes_.extract(id))
      std::ranges::copy(let_go(id, gone.mapped(), catalogue), std::back_inserter(forgotten));
  }
  return forgotten;
}

void Lineage::count_in_history(RequestId id, const Recipe& recipe, int count) {
  auto& [size, structures] = histories_[client_of(id)];
  const auto* structure = recipe.graph->structure.get();
  const auto sharers = structures[structure] += count;
  size.graphs += count;
  size.size_bytes += count * (recipe.size_bytes + (sharers == (count > 0 ? 1 : 0) ? structure->size_bytes() : 0));
  if (sharers == 0) structures.erase(structure);
  if (size.graphs == 0) histories_.erase(client_of(id));
}

// Forgets the ancestors that only this recipe needed, too.
std::vector<Lineage::Forgotten> Lineage::let_go(RequestId id, const Recipe& recipe, const Catalogue& catalogue) {
  std::vector<Forgotten> forgotten;
  std::vector<RequestId> parents;
  const auto forget = [&](RequestId graph, const Recipe& gone) {
    forgotten.push_back({graph, gone.origin, gone.has_uploads, gone.backup});
    if (gone.is_history) count_in_history(graph, gone, -1);
    parents.insert(parents.end(), gone.parents.begin(), gone.parents.end());
  };
  forget(id, recipe);
  while (!parents.empty()) {
    const auto parent = parents.back();
    parents.pop_back();
    const auto found = recipes_.find(parent);
    if (found == recipes_.end() || --found->second.children > 0 || catalogue.in_use(parent)) continue;
    live_.erase(parent);
    forget(parent, recipes_.extract(found).mapped());
  }
  return forgotten;
}

std::vector<ChunkId> inputs_for(const Graph& graph, std::span<const std::uint32_t> outputs) {
  if (graph.stored.empty()) return {};
  std::vector<std::uint8_t> needed(graph.nodes().size());
  for (const auto output : outputs) needed[graph.outputs()[output].node] = 1;
  std::vector<ChunkId> inputs;
  inputs.reserve(graph.stored.size());
  for (auto id = static_cast<NodeId>(graph.nodes().size()); id-- > 0;) {
    if (needed[id] == 0) continue;
    if (graph.nodes()[id].source == Source::stored) inputs.push_back(graph.stored[graph.nodes()[id].item]);
    for (const auto input : graph.inputs_of(id)) needed[input] = 1;
  }
  // In their order, so that those which are freed together make ranges.
  std::ranges::reverse(inputs);
  return inputs;
}

}  // namespace shoal
