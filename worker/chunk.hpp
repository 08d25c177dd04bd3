#pragma once

#include "worker/extent_pool.hpp"

namespace shoal {

enum class ChunkState : std::uint8_t {
  pending,
  launched,  // the device will have written it before it starts any later task
  ready,
  failed,
};

// A chunk on this worker. Runs, batches, transfers and the persisted store share it, and the last frees its memory.
struct Chunk {
  std::int64_t size_bytes = 0;
  ExtentPool::Extent extent{nullptr, {}};
  ChunkState state = ChunkState::pending;
  std::uint32_t wave = 0;  // of the batch that launched it
  std::uint64_t batch = 0;

  Bytes bytes() const { return {extent.get(), static_cast<std::size_t>(size_bytes)}; }
};

using ChunkRef = std::shared_ptr<Chunk>;

}  // namespace shoal
