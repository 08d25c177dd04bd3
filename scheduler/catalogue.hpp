#pragma once

#include "core/graph.hpp"

#include <map>
#include <optional>
#include <set>

namespace shoal {

// Which worker holds each persisted chunk.
class Catalogue {
 public:
  // Records the outputs that a graph keeps. `output_at` has a worker for every output.
  void add(RequestId graph, std::span<const Output> outputs, std::span<const WorkerId> output_at);

  // Empty if the chunk has been released.
  std::optional<WorkerId> holder(ChunkId chunk) const;

  // Forgets whichever of these chunks it knows, and returns their holders.
  std::set<WorkerId> release(ChunkRange chunks);

  // The graphs in [first, end) that still have chunks.
  std::vector<RequestId> graphs(RequestId first, RequestId end) const;

 private:
  struct Kept {
    std::vector<std::optional<WorkerId>> holders;
    std::size_t count = 0;
  };

  std::map<RequestId, Kept> graphs_;
};

}  // namespace shoal
