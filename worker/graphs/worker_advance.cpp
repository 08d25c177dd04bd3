// Which runs go on, and the nodes and transfers that they open.
#include "worker/graphs/worker_state.hpp"

#include <algorithm>
#include <utility>

namespace shoal {
namespace {

// Every event costs a look at each.
constexpr std::size_t max_active_runs_of_strand = 32;

// So many of a strand's runs may take memory before their inputs are under way. In a loop of steps that do not wait for
// each other, the rest would each hold a whole step's memory, with nothing to do.
constexpr std::size_t max_runs_ahead_of_inputs = 4;

// One batch more than a lane has in flight.
constexpr std::int64_t window_batches = 4;

bool is_among_oldest(const std::set<RunId>& runs, RunId id) {
  return runs.size() <= max_runs_ahead_of_inputs || id < *std::next(runs.begin(), max_runs_ahead_of_inputs);
}

}  // namespace

std::vector<Action> WorkerState::advance() {
  has_more_ = false;
  // A run that ends frees memory and a place among the active ones, so the rest get another look.
  for (auto before = runs_.size() + 1; runs_.size() < before;) {
    before = runs_.size();
    memory_claimed_ = !batches_.answer_scratch([this](msg::RunFailed failure) { fail_run(std::move(failure)); });
    if (loans_.any_waits()) answer_loans();
    choose_active_runs();
    for (const auto id : active_) advance_run(id, &WorkerState::open_and_answer);
    if (std::exchange(links_closing_, false)) {
      // Their peers would see the links close, and count that as a fault.
      displace_runs([](const Run& run) { return !run.unanswered_asks().empty() || run.client; },
                    {Errc::out_of_memory, "the worker is rearranging its memory"});
    }
    start_batches();
  }
  if (invariants_.are_due()) check_invariants();
  return std::exchange(actions_, {});
}

// Each strand's oldest run is active. Its others begin in order, each once there is room for it beside the worst that
// the older ones may yet need.
void WorkerState::choose_active_runs() {
  active_.clear();
  has_priorities_ = false;
  auto room = limits_.memory_bytes - memory_.pool().used_bytes();
  for (const auto& [strand, ids] : runs_of_strand_) {
    std::size_t count = 0;
    for (const auto id : ids) {
      auto& run = runs_.at(id);
      room -= std::min(run.peak_bytes(window()), limits_.memory_bytes + 1);
      run.active = run.active || count == 0 || (room >= 0 && count < max_active_runs_of_strand);
      if (!run.active) break;
      active_.push_back(id);
      has_priorities_ = has_priorities_ || (run.plan()->priority != 0 && !run.plan()->is_backup);
      ++count;
    }
  }
  std::ranges::sort(active_);
}

Run::Window WorkerState::window() const {
  const auto strands = std::ssize(runs_of_strand_);
  return {ceil_div(limits_.batch_bytes * window_batches, strands), limits_.fetch_ahead_bytes / strands,
          limits_.file_ahead_bytes / strands};
}

void WorkerState::advance_run(RunId id, void (WorkerState::*step)(Run&)) {
  try {
    if (auto* run = find_run(id)) (this->*step)(*run);
  } catch (const Error& error) {
    fail_run({id, error});
  } catch (const Orphaned&) {
    drop_run(id);
  }
  needs_.clear();
}

void WorkerState::open_and_answer(Run& run) {
  // Answers come first, since a run that is short of memory must know that its sends will free some.
  transfers_.answer_asks(run, batches_.is_idle(run.lane()));
  open_nodes(run);
  if (!run.finished() || is_backing_up(run)) return;
  actions_.emplace_back(TellScheduler{msg::RunDone{run.id(), std::move(run.block_costs)}});
  drop_run(run.id());
}

// The scheduler paces checkpoints by how long they take, so one ends only when its chunks have been written out.
bool WorkerState::is_backing_up(const Run& run) const {
  return run.plan()->is_backup && std::ranges::any_of(run.plan()->keeps, [this](const Keep& keep) {
           const auto* chunk = kept_.find({keep.graph, keep.output});
           return chunk != nullptr && chunk->spilling;
         });
}

void WorkerState::open_nodes(Run& run) {
  // A persisted chunk is waited for if the run that makes it is still going.
  std::erase_if(run.waiting, [&](NodeId id) {
    const bool ready = run.node(id).source == Source::stored && has_reached(*run.chunk(id), ChunkState::ready);
    if (ready) close_node(run, id);
    return ready;
  });
  // A batch's worth at a time, counting a source for each task.
  const auto ahead = window();
  for (std::size_t opened = 0; const auto id = run.next_to_open(ahead); ++opened) {
    if (opened == 2 * limits_.batch_tasks) {
      has_more_ = memory_claimed_ = true;
      break;
    }
    const auto source = run.node(*id).source;
    if (source == Source::stored && !has_reached(*run.chunk(*id), ChunkState::launched) &&
        !is_among_oldest(runs_of_strand_.at(strand_of(*run.plan())), run.id())) {
      break;
    }
    run.needs_of_next(needs_);
    if (!needs_.empty() && !make_room(run, needs_)) break;
    run.open_next();
    invariants_.note(run.subject(), "node {} opens", *id);
    if (source == Source::remote) {
      transfers_.fetch(run, *id);
    } else if (source == Source::upload) {
      run.unasked_uploads.push_back(*id);
    } else if (source == Source::stored && has_reached(*run.chunk(*id), ChunkState::ready)) {
      close_node(run, *id);
    } else {
      run.waiting.push_back(*id);
    }
  }
  if (!run.client) return;
  for (const auto id : std::exchange(run.unasked_uploads, {})) transfers_.fetch(run, id);
}

// A run gives way only while a more urgent one is on the device, since that one may otherwise be waiting for it.
void WorkerState::start_batch(Run& run) {
  const auto outranks = [&](RunId id) {
    const auto* other = find_run(id);
    return other != nullptr && other->plan()->client == run.plan()->client &&
           other->plan()->priority > run.plan()->priority && batches_.has_batch_of(*other);
  };
  if (!has_priorities_ || std::ranges::none_of(active_, outranks)) batches_.start(run);
}

// Runs take turns, a batch at a time.
void WorkerState::start_batches() {
  if (has_priorities_) {
    auto by_priority = active_;
    std::erase_if(by_priority, [this](RunId id) { return !runs_.contains(id); });
    std::ranges::stable_sort(by_priority, std::greater(), [this](RunId id) { return runs_.at(id).plan()->priority; });
    for (const auto id : by_priority) advance_run(id, &WorkerState::start_batch);
  }
  for (std::size_t passed = 0; passed < active_.size();) {
    const auto next = std::ranges::upper_bound(active_, last_served_);
    last_served_ = next != active_.end() ? *next : active_.front();
    const auto before = batches_.started_count();
    advance_run(last_served_, &WorkerState::start_batch);
    passed = batches_.started_count() > before ? 0 : passed + 1;
  }
}

}  // namespace shoal
