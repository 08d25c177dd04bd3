#include "array/lower/chunk_nodes.hpp"

namespace shoal {

std::vector<NodeId>& ChunkNodes::all_of(ValueId value) {
  auto& nodes = nodes_[value];
  if (nodes.empty() && on_demand_.contains(value)) {
    const auto count = chunk_count(values_.all[value].node->grid);
    for (std::int64_t chunk = 0; chunk < count; ++chunk) nodes.push_back(demanded(value, chunk));
  }
  return nodes;
}

NodeId ChunkNodes::demanded(ValueId value, std::int64_t chunk) {
  auto& [make, made] = on_demand_.at(value);
  const auto [entry, is_new] = made.try_emplace(chunk);
  if (is_new) entry->second = make(chunk);
  return entry->second;
}

}  // namespace shoal
