#pragma once

#include "scheduler/graphs/job.hpp"

#include <functional>

namespace shoal {

// What each job that is not running waits for: its turn to be considered, another job, a chunk that a future makes, or
// an end to a stall.
class WaitingJobs {
 public:
  void consider(const Job& job) { to_consider_.insert(place_of(job)); }
  void follow(const Job& job, JobId blocker) { followers_.emplace(blocker, place_of(job)); }
  void await_import(Job& job, ChunkId chunk) { importers_.emplace(*(job.awaited_import = chunk), place_of(job)); }
  // It waits for a worker, for a handover or for time.
  void stall(const Job& job) { stalled_.insert(place_of(job)); }
  void remove(const Job& job);

  // These make jobs due to be considered.
  void wake_followers(JobId blocker);
  void wake_importers(ChunkId chunk);
  void wake_stalled() { to_consider_.merge(stalled_); }
  void wake_stalled_if(const std::function<bool(JobId)>& is_ready);

  // The job with the lowest serial. A follower that was removed may still come up.
  std::optional<JobId> next_to_consider();

  std::vector<JobId> importers() const;
  bool any_stalled() const { return !stalled_.empty(); }
  // Every job that waits for anything, once for each thing.
  std::multiset<JobId> all() const;

 private:
  using Place = std::pair<std::uint64_t, JobId>;  // a serial first

  static Place place_of(const Job& job) { return {job.serial, job.id}; }

  std::set<Place> to_consider_;
  std::multimap<JobId, Place> followers_;
  std::set<std::pair<ChunkId, Place>> importers_;
  std::set<Place> stalled_;
};

}  // namespace shoal
