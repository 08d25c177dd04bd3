#include "scheduler/catalogue.hpp"

#include <utility>

namespace shoal {

void Catalogue::add(RequestId graph, std::span<const Output> outputs, std::span<const WorkerId> output_at) {
  Kept kept{std::vector<std::optional<WorkerId>>(outputs.size())};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].fate == Fate::fetch) continue;
    kept.holders[i] = output_at[i];
    ++kept.count;
  }
  if (kept.count > 0) graphs_[graph] = std::move(kept);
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
      --kept.count;
    }
  }
  if (kept.count == 0) graphs_.erase(found);
  return holders;
}

std::vector<RequestId> Catalogue::graphs(RequestId first, RequestId end) const {
  std::vector<RequestId> found;
  for (auto it = graphs_.lower_bound(first); it != graphs_.end() && it->first < end; ++it) found.push_back(it->first);
  return found;
}

}  // namespace shoal
