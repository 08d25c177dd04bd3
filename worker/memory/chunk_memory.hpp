#pragma once

#include "worker/memory/chunk.hpp"
#include "worker/memory/slab_growth.hpp"

#include <boost/intrusive/list.hpp>

#include <functional>
#include <unordered_map>

namespace shoal {

struct WorkerLimits {
  std::int64_t memory_bytes;
  std::int64_t batch_bytes;  // read and written by the tasks that start together, or their cost if that is more
  // Of open nodes that fetch a chunk or read a fetched one, so much does not count against the window of open work.
  std::int64_t fetch_ahead_bytes = 0;
  std::int64_t first_slab_bytes = 32 << 20;
  std::size_t batch_tasks = 256;  // so that the device works on some while the next are prepared
  // As fetch_ahead_bytes, for the tasks that use a file or read what came from one.
  std::int64_t file_ahead_bytes = 0;
};

// Gives chunks their places on the device, within the limit, and takes places back from cold ones.
class ChunkMemory {
 public:
  using Chunks = std::span<const ChunkRef>;

  ChunkMemory(const WorkerLimits& limits, std::function<void(MemoryAction)> ask);

  // Gives a place to every one of these chunks that lacks it, or to none. Those that were spilled start to load.
  bool reserve(Chunks chunks);

  // Ways to make room for the chunks, from the cheapest. Each returns whether it did anything.

  // Asks for a slab, in place of empty ones if need be.
  bool grow(Chunks chunks);
  // Drops or starts to spill the chunks that were used longest ago, other than these.
  bool evict_others(Chunks chunks);
  // Empties the device as far as pins allow.
  bool evict_everything();
  // Once it is empty, asks for one slab in place of all, those that peers may have mapped too.
  bool merge_slabs(Chunks chunks);

  // Starts to spill a chunk that is ready. One that is in use stays on the device too.
  void back_up(Chunk& chunk, bool is_in_use);

  // Why there is no room for the chunks, when nothing more can be done.
  Error shortage(Chunks chunks) const;
  // Why a chunk that was to be loaded is not on the device.
  const Error& load_error() const { return load_error_; }
  // The device, or the disk, may have room again.
  void forget_refusals();

  bool growing() const { return slab_asked_; }
  bool spilling() const { return spills_in_flight_ > 0; }
  bool busy() const { return slab_asked_ || !moves_.empty(); }

  void slab_added(std::byte* start, std::int64_t size_bytes);
  void spill_ended(std::uint64_t id, SpilledCopy copy, const std::optional<Error>& error);
  void load_ended(std::uint64_t id, const std::optional<Error>& error);

  ExtentPool& pool() { return pool_; }
  const ExtentPool& pool() const { return pool_; }

 private:
  bool replace_empty_slabs(std::int64_t needed_bytes, bool shared_too);
  bool ask_for_slab(std::int64_t needed_bytes, std::int64_t wanted_bytes = 0);
  bool evict(std::int64_t wanted_bytes);
  void start_spill(Chunk& chunk);

  WorkerLimits limits_;
  std::function<void(MemoryAction)> ask_;
  ExtentPool pool_;  // before everything that holds a chunk
  SlabGrowth growth_;
  bool slab_asked_ = false;
  // What a merge has to fit. It goes on, or its failure is remembered, while the run that needs it starts again.
  std::optional<std::int64_t> merging_for_bytes_;
  std::optional<std::int64_t> failed_merge_bytes_;
  boost::intrusive::list<Chunk, boost::intrusive::constant_time_size<false>> by_last_use_;
  std::vector<Chunk*> placed_;  // by the reserve() in progress
  std::unordered_map<std::uint64_t, ChunkRef> moves_;
  std::uint64_t next_move_ = 1;
  std::size_t spills_in_flight_ = 0;
  std::optional<Error> spill_error_;
  Error load_error_{Errc::io, "a spilled chunk was not loaded"};
};

}  // namespace shoal
