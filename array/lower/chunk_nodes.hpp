#pragma once

#include "array/lower/values.hpp"
#include "core/ir/graph.hpp"

#include <unordered_map>

namespace shoal {

// For each value that is stored, the node of each of its chunks, row-major.
class ChunkNodes {
 public:
  using Make = std::function<NodeId(std::int64_t chunk)>;

  explicit ChunkNodes(const Values& values) : values_(values), nodes_(values.all.size()) {}

  // The value's nodes are added to the graph only when something reads them, so a slice of a vast file costs little.
  void make_on_demand(ValueId value, Make make) { on_demand_.emplace(value, OnDemand{std::move(make)}); }

  NodeId at(ValueId value, std::int64_t chunk) {
    return nodes_[value].empty() ? demanded(value, chunk) : nodes_[value][chunk];
  }
  std::vector<NodeId>& all_of(ValueId value);

 private:
  struct OnDemand {
    Make make;
    std::unordered_map<std::int64_t, NodeId> made{};
  };

  NodeId demanded(ValueId value, std::int64_t chunk);

  const Values& values_;
  std::vector<std::vector<NodeId>> nodes_;
  std::unordered_map<ValueId, OnDemand> on_demand_;
};

}  // namespace shoal
