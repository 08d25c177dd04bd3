#include "scheduler/catalogue.hpp"

#include <utility>

namespace shoal {

void Catalogue::add(RequestId id, const Graph& graph, std::span<const WorkerId> output_at) {
  const auto& outputs = graph.outputs;
  Kept kept{std::vector<std::optional<WorkerId>>(outputs.size()), std::vector<std::int64_t>(outputs.size())};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].fate == Fate::fetch) continue;
    kept.holders[i] = output_at[i];
    kept.sizes_bytes[i] = graph.nodes[outputs[i].node].size_bytes;
    bytes_at_[output_at[i]] += kept.sizes_bytes[i];
    ++kept.count;
  }
  if (kept.count > 0) graphs_[id] = std::move(kept);
}

std::optional<WorkerId> Catalogue::holder(ChunkId chunk) const {
  const auto found = graphs_.find(chunk.graph);
  if (found == graphs_.end() || chunk.output >= found->second.holders.size()) return {};
  return found->second.holders[chunk.output];
}

std::set<WorkerId> Catalogue::release(ChunkRange chunks) {
  std::set<WorkerId> holders;
  const auto found = graphs_.find(chunks.graph);
  if (found == graphs_.end()) return holders;
  auto& kept = found->second;
  for (auto i = chunks.first; i < kept.holders.size() && i - chunks.first < chunks.count; ++i) {
    if (const auto holder = std::exchange(kept.holders[i], {})) {
      holders.insert(*holder);
      bytes_at_[*holder] -= kept.sizes_bytes[i];
      --kept.count;
    }
  }
  if (kept.count == 0) graphs_.erase(found);
  return holders;
}

std::int64_t Catalogue::bytes_at(WorkerId worker) const {
  return bytes_at_.contains(worker) ? bytes_at_.at(worker) : 0;
}

std::vector<Catalogue::Held> Catalogue::held_by(WorkerId worker) const {
  std::vector<Held> held;
  for (const auto& [graph, kept] : graphs_) {
    for (std::size_t i = 0; i < kept.holders.size(); ++i) {
      if (kept.holders[i] == worker) held.push_back({{graph, i}, kept.sizes_bytes[i]});
    }
  }
  return held;
}

void Catalogue::move(ChunkId chunk, WorkerId to) {
  const auto from = holder(chunk);
  if (!from) return;
  auto& kept = graphs_.at(chunk.graph);
  kept.holders[chunk.output] = to;
  bytes_at_[*from] -= kept.sizes_bytes[chunk.output];
  bytes_at_[to] += kept.sizes_bytes[chunk.output];
}

std::vector<RequestId> Catalogue::graphs(RequestId first, RequestId end) const {
  std::vector<RequestId> found;
  for (auto it = graphs_.lower_bound(first); it != graphs_.end() && it->first < end; ++it) found.push_back(it->first);
  return found;
}

}  // namespace shoal
