// Who gets memory when it is short, and what is done to find some.
#include "worker/graphs/worker_state.hpp"

#include <algorithm>
#include <ranges>

namespace shoal {

// Loans come first, but hold no run back while they wait for one.
void WorkerState::answer_loans() {
  const auto is_open = [](const auto& entry) { return entry.second.has_open_nodes(); };
  const auto round =
      loans_.answer(std::ranges::any_of(runs_, is_open) || !transfers_.in_flight().empty() || !batches_.empty());
  memory_claimed_ = memory_claimed_ || round.claims_memory;
  links_closing_ = links_closing_ || round.closes_links;
}

// A run waits only for what cannot be waiting for it. The oldest run of a cluster is the oldest on each of its workers,
// and for that one everything else gives way, so it either goes on or fails.
bool WorkerState::make_room(Run& run, ChunkMemory::Chunks needs) {
  if (memory_claimed_) return false;
  while (!memory_.reserve(needs)) {
    if (memory_.growing() || memory_.grow(needs)) {
      memory_claimed_ = true;
      return false;
    }
    // Spilling costs far more than waiting for the strand's own work.
    if (run.awaits_earlier_work() || *runs_of_strand_.at(strand_of(*run.plan())).begin() != run.id()) return false;
    // A function may run for hours, and meanwhile smaller work can go on.
    if (loans_.any_will_end() && !loans_.leave_room_for(needs)) return false;
    memory_claimed_ = true;
    if (memory_.spilling()) return false;
    if (memory_.evict_others(needs)) continue;
    if (runs_.begin()->first != run.id() || memory_will_change()) return false;
    if (displace_younger_run(run) || memory_.evict_everything()) continue;
    // With nothing left to wait for, a borrower that waits is refused, and gives back what it holds.
    if (loans_.any_will_end() || loans_.any_waits()) return false;
    // This may cost the run its progress, but leaves a slab that the next attempt fits in.
    if (!memory_.merge_slabs(needs)) throw memory_.shortage(needs);
    links_closing_ = true;
    return false;
  }
  memory_claimed_ = false;
  return true;
}

// Whether anything is in flight that ends without this worker's help.
bool WorkerState::memory_will_change() const {
  const auto ends = [this](const auto& entry) { return entry.second.sending || !runs_.contains(entry.second.run); };
  return memory_.busy() || std::ranges::any_of(transfers_.in_flight(), ends) || !batches_.empty();
}

// Its open nodes may be waiting for a worker on which it cannot begin before the oldest run ends.
bool WorkerState::displace_younger_run(const Run& oldest) {
  for (const auto id : std::views::reverse(active_)) {
    const auto* run = find_run(id);
    if (run == nullptr || run == &oldest || !run->has_open_nodes()) continue;
    fail_run({id, {Errc::out_of_memory, "an earlier computation needed its memory"}, msg::RetryReason::displaced});
    return true;
  }
  return false;
}

}  // namespace shoal
