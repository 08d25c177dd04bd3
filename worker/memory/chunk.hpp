#pragma once

#include "worker/memory/extent_pool.hpp"
#include "worker/memory/lane.hpp"
#include "worker/memory/memory_actions.hpp"

#include <boost/intrusive/list_hook.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

namespace shoal {

enum class ChunkState : std::uint8_t {
  pending,
  launched,  // its lane will have written it before it starts any later task
  ready,
  failed,
};

// A chunk on this worker. Runs, batches, transfers and the persisted store share it, and the last frees its memory.
// They are all on one thread.
struct Chunk : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>,
               boost::intrusive_ref_counter<Chunk, boost::thread_unsafe_counter> {
  explicit Chunk(std::int64_t size) : size_bytes(size) {}

  bool has_place() const { return extent != nullptr || size_bytes == 0; }
  bool on_device() const { return has_place() && !loading; }
  Bytes bytes() const { return {extent.get(), static_cast<std::size_t>(size_bytes)}; }
  void leave_device() {
    extent.reset();
    unlink();
  }

  std::int64_t size_bytes;
  ExtentPool::Extent extent{nullptr, {}};
  SpilledCopy copy;  // kept after loading, so that a chunk is written out at most once
  ChunkState state = ChunkState::pending;
  bool spilling = false;
  bool loading = false;
  bool is_backup = false;  // it leaves the device when the array that it is a copy of is released
  bool stays = false;      // after the spill that is under way
  std::uint32_t pins = 0;  // while there are any, it keeps its place on the device
  // Of the batch that launched it.
  Lane lane = 0;
  std::uint32_t wave = 0;
  std::uint64_t batch = 0;
};

using ChunkRef = boost::intrusive_ptr<Chunk>;

inline ChunkRef make_chunk(std::int64_t size_bytes) { return new Chunk(size_bytes); }

// Keeps a chunk alive, and its place on the device.
class Pin {
 public:
  explicit Pin(ChunkRef chunk) : chunk_(std::move(chunk)) { ++chunk_->pins; }
  Pin(Pin&&) noexcept = default;
  ~Pin() {
    if (chunk_) --chunk_->pins;
  }

  Chunk* operator->() const { return chunk_.get(); }

 private:
  ChunkRef chunk_;
};

}  // namespace shoal
