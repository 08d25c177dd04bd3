#include "worker/memory/chunk_memory.hpp"

#include "core/base/byte_size.hpp"

#include <set>
#include <utility>

namespace shoal {
namespace {

std::int64_t unplaced_bytes(ChunkMemory::Chunks chunks) {
  std::int64_t bytes = 0;
  std::set<const Chunk*> counted;
  for (const auto& chunk : chunks) {
    if (!chunk->has_place() && counted.insert(chunk.get()).second) bytes += ExtentPool::rounded(chunk->size_bytes);
  }
  return bytes;
}

}  // namespace

ChunkMemory::ChunkMemory(const WorkerLimits& limits, std::function<void(MemoryAction)> ask)
    : limits_(limits), ask_(std::move(ask)), growth_(limits.memory_bytes, limits.first_slab_bytes) {}

bool ChunkMemory::reserve(Chunks chunks) {
  placed_.clear();
  for (const auto& chunk : chunks) {
    if (chunk->has_place()) continue;
    auto extent = pool_.reserve(chunk->size_bytes);
    if (!extent) {
      for (auto* undone : placed_) undone->extent.reset();
      return false;
    }
    chunk->extent = std::move(*extent);
    placed_.push_back(chunk.get());
  }
  for (auto* chunk : placed_) {
    if (!chunk->copy) continue;
    chunk->loading = true;
    moves_[next_move_] = chunk;
    ask_(Unspill{next_move_++, chunk->copy, chunk->bytes()});
  }
  for (const auto& chunk : chunks) {
    chunk->unlink();
    if (chunk->extent) by_last_use_.push_back(*chunk);
  }
  return true;
}

// One slab takes all the chunks, so the next reserve() cannot fail for the way in which they fall.
bool ChunkMemory::grow(Chunks chunks) {
  const auto needed = unplaced_bytes(chunks);
  return ask_for_slab(needed) || replace_empty_slabs(needed, false);
}

bool ChunkMemory::merge_slabs(Chunks chunks) {
  const auto needed = unplaced_bytes(chunks);
  if (failed_merge_bytes_ && needed >= *failed_merge_bytes_ && pool_.slab_bytes() < needed) {
    // Unless the device has just refused again, the next call deserves another try.
    if (!growth_.device_is_full()) growth_.refused(*std::exchange(failed_merge_bytes_, {}));
    return false;
  }
  if (!replace_empty_slabs(needed, true)) return false;
  merging_for_bytes_ = needed;
  return true;
}

bool ChunkMemory::replace_empty_slabs(std::int64_t needed_bytes, bool shared_too) {
  const auto empty_bytes = pool_.empty_slab_bytes(shared_too);
  // On a full device, what is given up may not come back, so the largest slab goes only when all do.
  if ((shared_too || growth_.device_is_full()) && pool_.used_bytes() > 0) return false;
  if (empty_bytes == 0 || needed_bytes > limits_.memory_bytes - pool_.slab_bytes() + empty_bytes) return false;
  if (shared_too) ask_(CloseLinks{});
  for (auto* start : pool_.take_empty_slabs(shared_too)) ask_(FreeSlab{start});
  growth_.forget_refusal();
  // Closing links costs others their progress, so that slab is made large enough not to need it again.
  return ask_for_slab(needed_bytes, shared_too ? empty_bytes : 0);
}

bool ChunkMemory::ask_for_slab(std::int64_t needed_bytes, std::int64_t wanted_bytes) {
  const auto slab = growth_.next_slab(needed_bytes, pool_.slab_bytes());
  if (!slab) return false;
  slab_asked_ = true;
  ask_(AddSlab{std::max(*slab, wanted_bytes), wanted_bytes > 0});
  return true;
}

// A batch's worth more than is needed goes, so that the next tasks overlap with these.
bool ChunkMemory::evict_others(Chunks chunks) {
  const std::vector<Pin> spared(chunks.begin(), chunks.end());
  return evict(unplaced_bytes(chunks) + limits_.batch_bytes);
}

bool ChunkMemory::evict_everything() { return evict(limits_.memory_bytes); }

bool ChunkMemory::evict(std::int64_t wanted_bytes) {
  std::int64_t evicted_bytes = 0;
  for (auto next = by_last_use_.begin(); next != by_last_use_.end() && evicted_bytes < wanted_bytes;) {
    auto& chunk = *next++;
    if (chunk.pins > 0 || chunk.spilling || chunk.loading) continue;
    if (chunk.copy || chunk.state == ChunkState::failed) {
      chunk.leave_device();
    } else if (!spill_error_) {
      start_spill(chunk);
    } else {
      continue;
    }
    evicted_bytes += ExtentPool::rounded(chunk.size_bytes);
  }
  return evicted_bytes > 0;
}

void ChunkMemory::start_spill(Chunk& chunk) {
  chunk.spilling = true;
  ++spills_in_flight_;
  moves_[next_move_] = &chunk;
  ask_(Spill{next_move_++, chunk.bytes()});
}

void ChunkMemory::back_up(Chunk& chunk, bool is_in_use) {
  chunk.is_backup = true;
  if (chunk.copy || chunk.spilling || chunk.size_bytes == 0 || spill_error_) return;
  chunk.stays = is_in_use;
  start_spill(chunk);
}

Error ChunkMemory::shortage(Chunks chunks) const {
  const auto cause = spill_error_               ? fmt::format("and {}", spill_error_->what())
                     : growth_.device_is_full() ? "and the device is full; use smaller chunks"
                                                : "and the rest is in smaller pieces; use smaller chunks";
  return make_error(Errc::out_of_memory, "no room for {}: {} of a limit of {} is in use, {}",
                    format_bytes(unplaced_bytes(chunks)), format_bytes(pool_.used_bytes()),
                    format_bytes(limits_.memory_bytes), cause);
}

void ChunkMemory::forget_refusals() {
  growth_.forget_refusal();
  spill_error_.reset();
}

void ChunkMemory::slab_added(std::byte* start, std::int64_t size_bytes) {
  slab_asked_ = false;
  start != nullptr ? pool_.add_slab(start, size_bytes) : growth_.refused(size_bytes);
  if (start == nullptr && merging_for_bytes_) {
    if (ask_for_slab(*merging_for_bytes_)) return;
    failed_merge_bytes_ = merging_for_bytes_;
  }
  merging_for_bytes_.reset();
}

void ChunkMemory::spill_ended(std::uint64_t id, SpilledCopy copy, const std::optional<Error>& error) {
  const auto chunk = std::move(moves_.extract(id).mapped());
  --spills_in_flight_;
  chunk->spilling = false;
  const bool stays = std::exchange(chunk->stays, false);
  if (error) {
    spill_error_ = error;
    return;
  }
  chunk->copy = std::move(copy);
  if (chunk->pins == 0 && !stays) chunk->leave_device();
}

void ChunkMemory::load_ended(std::uint64_t id, const std::optional<Error>& error) {
  const auto chunk = std::move(moves_.extract(id).mapped());
  chunk->loading = false;
  if (!error) return;
  load_error_ = *error;
  chunk->leave_device();
}

}  // namespace shoal
