#pragma once

#include "core/graph.hpp"

#include <map>
#include <optional>
#include <set>

namespace shoal {

// Which worker holds each persisted chunk.
class Catalogue {
 public:
  struct Held {
    ChunkId chunk;
    std::int64_t size_bytes;
  };

  // Records the outputs that a graph keeps. `output_at` has a worker for every output.
  void add(RequestId id, const Graph& graph, std::span<const WorkerId> output_at);

  // Empty if the chunk has been released.
  std::optional<WorkerId> holder(ChunkId chunk) const;

  // Forgets whichever of these chunks it knows, and returns their holders.
  std::set<WorkerId> release(ChunkRange chunks);

  std::int64_t bytes_at(WorkerId worker) const;
  // In order.
  std::vector<Held> held_by(WorkerId worker) const;
  // Does nothing to a chunk that has been released.
  void move(ChunkId chunk, WorkerId to);

  // The graphs in [first, end) that still have chunks.
  std::vector<RequestId> graphs(RequestId first, RequestId end) const;

 private:
  struct Kept {
    std::vector<std::optional<WorkerId>> holders;
    std::vector<std::int64_t> sizes_bytes;
    std::size_t count = 0;
  };

  std::map<RequestId, Kept> graphs_;
  std::map<WorkerId, std::int64_t> bytes_at_;
};

}  // namespace shoal
