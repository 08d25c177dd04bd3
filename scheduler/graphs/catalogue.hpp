#pragma once

#include "core/ir/graph.hpp"

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>

namespace shoal {

using JobId = std::uint64_t;  // zero is none

// Where each persisted chunk is, and who still needs it. A chunk that nobody needs is freed.
class Catalogue {
 public:
  struct Entry {
    std::int64_t size_bytes = 0;
    JobId maker = 0;                   // until it has finished
    std::optional<WorkerId> holder{};  // from when its maker starts
    std::uint32_t readers = 0;
    bool wanted = false;  // by its client
    Home home = no_home;

    bool needed() const { return wanted || readers > 0 || maker != 0; }
  };
  // One persisted array, and how its chunks lie. The Rebalancer keeps all but the first two.
  struct Spread {
    ChunkRange chunks;
    bool is_contiguous = false;
    std::uint64_t judged_at = 0;  // a version of the cluster's workers
    bool is_uneven = false;
    bool is_displaced = false;
    std::size_t layout = 0;  // a hash of its holders
    int strikes = 0;         // calls in a row that have suffered from how it, or what it came from, lies
  };
  struct Freed {
    ChunkRange chunks;
    std::set<WorkerId> holders;
  };

  // Records the outputs that a graph keeps, as wanted.
  void add(RequestId id, const Graph& graph);
  void erase(RequestId id);
  // Null if there is no such chunk.
  const Entry* find(ChunkId chunk) const {
    const auto* kept = kept_of(chunk.graph);
    return kept != nullptr && chunk.output < kept->entries.size() ? &kept->entries[chunk.output] : nullptr;
  }
  Spread& spread_of(ChunkId chunk);
  std::span<Spread> spreads_of(RequestId id) { return existing(id).spreads; }
  // Whether it has a job or a needed chunk.
  bool in_use(RequestId id) const { return graphs_.at(id)->uses > 0; }
  bool has_jobs(RequestId id) const { return graphs_.at(id)->jobs > 0; }
  std::vector<ChunkId> needed_chunks(RequestId id) const;

  void set_maker(std::span<const ChunkId> chunks, JobId maker);
  // A former holder gets no word of this.
  void place(ChunkId chunk, std::optional<WorkerId> holder);
  // Frees it at its holder, needed or not.
  void discard(ChunkId chunk);
  void add_readers(std::span<const ChunkId> chunks, int count);
  void add_jobs(RequestId id, int count);
  // Its client no longer wants whichever of these chunks it knows.
  void release(ChunkRange chunks);

  // What workers have yet to be told to free.
  std::vector<Freed> take_freed();
  // The graphs that may have gone out of use since the last call.
  std::set<RequestId> take_idle() { return std::exchange(idle_, {}); }

  std::int64_t bytes_at(WorkerId worker) const;
  // In order.
  std::vector<ChunkId> held_by(WorkerId worker) const;
  // Those in [first, end).
  std::vector<RequestId> graphs(RequestId first, RequestId end) const;
  bool empty() const { return graphs_.empty(); }

 private:
  struct Kept {
    std::vector<Entry> entries;  // for each output
    std::vector<Spread> spreads;
    std::int64_t uses = 0;  // jobs and needed chunks
    std::int64_t jobs = 0;
  };

  // Null if there is none. Chunks are mostly asked for an array at a time, so the last answer is remembered.
  Kept* kept_of(RequestId id) const {
    if (last_kept_ == nullptr || last_id_ != id) last_kept_ = look_up(last_id_ = id);
    return last_kept_;
  }
  Kept* look_up(RequestId id) const;
  Kept& existing(RequestId id);
  std::int64_t& bytes_of(WorkerId worker);
  template <class Change>
  void update(ChunkId chunk, Change change);

  std::map<RequestId, std::unique_ptr<Kept>> graphs_;
  mutable RequestId last_id_ = 0;
  mutable Kept* last_kept_ = nullptr;
  std::vector<std::int64_t> bytes_at_;  // by worker
  std::vector<Freed> freed_;
  std::set<RequestId> idle_;
};

}  // namespace shoal
