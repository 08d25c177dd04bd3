#include "scheduler/graphs/waiting_jobs.hpp"

namespace shoal {

void WaitingJobs::remove(const Job& job) {
  to_consider_.erase(place_of(job));
  stalled_.erase(place_of(job));
  if (job.awaited_import) importers_.erase({*job.awaited_import, place_of(job)});
  wake_followers(job.id);
}

void WaitingJobs::wake_importers(ChunkId chunk) {
  for (auto next = importers_.lower_bound({chunk, {}}); next != importers_.end() && next->first == chunk;) {
    to_consider_.insert(importers_.extract(next++).value().second);
  }
}

std::vector<JobId> WaitingJobs::importers() const {
  std::vector<JobId> ids;
  ids.reserve(importers_.size());
  for (const auto& [chunk, place] : importers_) ids.push_back(place.second);
  return ids;
}

void WaitingJobs::wake_followers(JobId blocker) {
  const auto [first, end] = followers_.equal_range(blocker);
  for (auto entry = first; entry != end; ++entry) to_consider_.insert(entry->second);
  followers_.erase(first, end);
}

void WaitingJobs::wake_stalled_if(const std::function<bool(JobId)>& is_ready) {
  for (auto next = stalled_.begin(); next != stalled_.end();) {
    const auto place = next++;
    if (is_ready(place->second)) to_consider_.insert(stalled_.extract(place));
  }
}

std::optional<JobId> WaitingJobs::next_to_consider() {
  if (to_consider_.empty()) return {};
  return to_consider_.extract(to_consider_.begin()).value().second;
}

std::multiset<JobId> WaitingJobs::all() const {
  std::multiset<JobId> ids;
  for (const auto& [serial, id] : to_consider_) ids.insert(id);
  for (const auto& [serial, id] : stalled_) ids.insert(id);
  for (const auto& [blocker, place] : followers_) ids.insert(place.second);
  for (const auto id : importers()) ids.insert(id);
  return ids;
}

}  // namespace shoal
