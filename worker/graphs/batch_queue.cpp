// The batches that have started: their ends, and the scratch that their functions ask for.
#include "worker/graphs/batch_queue.hpp"

#include <algorithm>

namespace shoal {
namespace {

auto files_beside(auto& lanes, Lane lane) { return std::span(lanes).subspan(file_lane(lane, 0), file_lanes_each); }

}  // namespace

BatchQueue::Started BatchQueue::end(Lane lane) {
  auto batch = std::move(lanes_[lane].front());
  lanes_[lane].pop_front();
  return batch;
}

void BatchQueue::succeeded(const Started& batch) {
  if (!announcement_ || announcement_->run != batch.run || announcement_->node != batch.nodes.front()) return;
  announcement_.reset();
  actions_.emplace_back(TellScheduler{msg::Announce{batch.run, false}});
}

void BatchQueue::announcement_heard(RunId run) {
  if (announcement_ && announcement_->run == run) announcement_->heard = true;
}

void BatchQueue::drop(const Run& run) {
  if (announcement_ && announcement_->run == run.id()) announcement_.reset();
  const auto stop_on = [&](std::deque<Started>& lane) {
    for (auto& batch : lane) {
      if (batch.run == run.id()) *batch.stopped = batch.dropped = true;
    }
  };
  stop_on(lanes_[run.lane()]);
  std::ranges::for_each(files_beside(lanes_, run.lane()), stop_on);
}

bool BatchQueue::empty() const {
  return std::ranges::all_of(lanes_, [](const auto& lane) { return lane.empty(); });
}

bool BatchQueue::has_batch_of(const Run& run) const {
  return std::ranges::count(lanes_[run.lane()], run.id(), &Started::run) > 0;
}

std::size_t BatchQueue::count_on(Lane lane) const {
  auto count = lanes_[lane].size();
  for (const auto& files : files_beside(lanes_, lane)) count += files.size();
  return count;
}

bool BatchQueue::is_blocked(Lane lane) const {
  const auto is_stuck = [](const std::deque<Started>& batches) { return !batches.empty() && batches.front().dropped; };
  return is_stuck(lanes_[lane]) || std::ranges::all_of(files_beside(lanes_, lane), is_stuck);
}

void BatchQueue::scratch_wanted(Lane lane, std::uint64_t batch, std::int64_t size_bytes) {
  auto& started = *std::ranges::find(lanes_[lane], batch, &Started::id);
  const auto size = ExtentPool::rounded(std::min(size_bytes, max_elements));
  const auto offset = started.scratch_asked_bytes;
  started.scratch_asked_bytes += size;
  if (started.scratch && offset + size <= started.scratch->size_bytes) {
    actions_.emplace_back(GrantScratch{lane, started.scratch->bytes().subspan(offset, size_bytes)});
  } else {
    scratch_wanted_.push_back({lane, batch, make_chunk(std::min(size_bytes, max_elements))});
  }
}

bool BatchQueue::answer_scratch(const FailRun& fail_run) {
  std::erase_if(scratch_wanted_, [&](const auto& wanted) { return answer(wanted, fail_run); });
  return scratch_wanted_.empty();
}

// The function holds up its lane, so it can wait for no task. If there is no room without that, the run starts again,
// and then reserves scratch with each task.
bool BatchQueue::answer(const ScratchWanted& wanted, const FailRun& fail_run) {
  auto& started = *std::ranges::find(lanes_[wanted.lane], wanted.batch, &Started::id);
  const ChunkMemory::Chunks needs(&wanted.chunk, 1);
  while (!started.dropped) {
    if (memory_.reserve(needs)) {
      started.in_use.emplace_back(wanted.chunk);
      actions_.emplace_back(GrantScratch{wanted.lane, wanted.chunk->bytes()});
      return true;
    }
    const bool may_fit = wanted.chunk->size_bytes <= limits_.memory_bytes;
    if (may_fit && (memory_.growing() || memory_.grow(needs) || memory_.spilling())) return false;
    if (may_fit && memory_.evict_others(needs)) continue;
    // Several tasks share an ordinary batch, so only this request is known to be one task's.
    fail_run({started.run, memory_.shortage(needs), msg::RetryReason::scratch,
              started.scratch ? started.scratch_asked_bytes : wanted.chunk->size_bytes});
  }
  actions_.emplace_back(GrantScratch{wanted.lane, {}});
  return true;
}

}  // namespace shoal
