#include "worker/memory/kept_chunks.hpp"

namespace shoal {

Chunk* KeptChunks::find(ChunkId id) const {
  const auto found = graphs_.find(id.graph);
  if (found == graphs_.end() || id.output >= found->second.by_output.size()) return nullptr;
  return found->second.by_output[id.output].get();
}

void KeptChunks::keep(ChunkId id, ChunkRef chunk) {
  auto& [by_output, count] = graphs_[id.graph];
  if (id.output >= by_output.size()) by_output.resize(id.output + 1);
  if (!by_output[id.output]) ++count;
  by_output[id.output] = std::move(chunk);
}

void KeptChunks::release(ChunkRange chunks) {
  const auto found = graphs_.find(chunks.graph);
  if (found == graphs_.end()) return;
  auto& [by_output, count] = found->second;
  for (auto output = chunks.first; output < by_output.size() && output - chunks.first < chunks.count; ++output) {
    const auto chunk = std::move(by_output[output]);
    if (!chunk) continue;
    --count;
    if (chunk->is_backup && chunk->copy && chunk->pins == 0 && !chunk->loading) chunk->leave_device();
  }
  if (count == 0) graphs_.erase(found);
}

}  // namespace shoal
