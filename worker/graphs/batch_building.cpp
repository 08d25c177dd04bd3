// Which tasks go into a batch, and on which lane.
#include "worker/graphs/batch_queue.hpp"
#include "worker/graphs/mirror_task.hpp"

#include <boost/container_hash/hash.hpp>
#include <fmt/ranges.h>

#include <algorithm>

namespace shoal {
namespace {

// Enough that a lane never waits for the next, and few enough that a new run gets its turn soon.
constexpr std::size_t max_batches_in_flight = 3;

constexpr double quick_ratio = 8;

// Small chunks go to a file lane together, since handing a batch over costs as much as reading some of them.
constexpr std::int64_t max_file_batch_bytes = 2 << 20;

}  // namespace

void BatchQueue::start(Run& run) {
  if (run.has_file_tasks()) start_file_tasks(run);
  if (!run.waiting.empty() && lanes_[run.lane()].size() < max_batches_in_flight) start_kernels(run);
}

void BatchQueue::start_kernels(Run& run) {
  const auto& plan = *run.plan();
  auto next = draft(run, run.lane());
  const auto& calls = next.batch.calls;
  std::int64_t bytes = 0;
  // Companions go in one batch. The first waits for the last to open only behind a batch of this run, whose
  // end makes room for the last.
  const bool has_batch = has_batch_of(run);
  NodeId companions_end = 0;
  const NodeId last_open = run.waiting.back();
  // A chunk is sent only when its batch has ended. So quick tasks that others wait for, such as those that pack halos,
  // do not share a batch with a long one.
  bool only_exports = true;
  bool is_closed = false;
  double cost = 0;
  std::erase_if(run.waiting, [&](NodeId id) {
    const bool is_companion = id < companions_end && !run.runs_user_code(id);
    const auto own_cost = static_cast<double>(run.node(id).cost);
    is_closed = is_closed || (only_exports && !calls.empty() && own_cost > quick_ratio * cost);
    const bool is_full = is_closed || bytes >= limits_.batch_bytes || calls.size() >= limits_.batch_tasks;
    if ((is_full && !is_companion) || run.uses_files(id) || !can_launch(run, id, run.lane())) return false;
    if (!is_companion && !run.runs_user_code(id)) {
      const auto last = on_gpu_ ? last_companion(plan.part, id) : mirror_ahead(plan.part, id).value_or(id);
      if (last > last_open && !run.uses_files(last) && (has_batch || !calls.empty())) return false;
      companions_end = last + 1;
    }
    const bool alone = run.runs_user_code(id) && (plan.announced || plan.scratch_bytes > 0);
    if (alone && (!calls.empty() || (plan.announced && !announce(run, id)))) return false;

    if (calls.empty()) {
      const auto likely = std::min(run.waiting.size(), limits_.batch_tasks);
      next.batch.calls.reserve(likely);
      next.batch.inputs.reserve(2 * likely);
      next.started.nodes.reserve(likely);
      next.started.in_use.reserve(3 * likely);
    }
    add_task(next, run, id);
    only_exports = only_exports && run.is_exported(id);
    cost += own_cost;
    bytes += alone ? limits_.batch_bytes : std::max(run.weight(id), run.node(id).cost);
    return true;
  });
  if (!calls.empty()) issue(std::move(next), run);
}

// A file lane has one batch at a time, so that the next tasks go to whichever lane is free first.
void BatchQueue::start_file_tasks(Run& run) {
  const auto most_bytes = std::min(limits_.batch_bytes, max_file_batch_bytes);
  for (Lane index = 0; index < file_lanes_each; ++index) {
    const auto lane = file_lane(run.lane(), index);
    if (!is_idle(lane)) continue;
    auto next = draft(run, lane);
    std::int64_t bytes = 0;
    std::erase_if(run.waiting, [&](NodeId id) {
      const bool is_full = bytes >= most_bytes || next.batch.calls.size() >= limits_.batch_tasks;
      if (is_full || !run.uses_files(id) || !can_launch(run, id, lane)) return false;
      add_task(next, run, id);
      bytes += run.weight(id);
      return true;
    });
    if (next.batch.calls.empty()) return;
    issue(std::move(next), run);
  }
}

bool BatchQueue::can_launch(const Run& run, NodeId id, Lane lane) const {
  return run.node(id).source == Source::task && std::ranges::all_of(run.plan()->part.inputs_of(id), [&](NodeId input) {
           const auto& chunk = *run.chunk(input);
           if (!has_reached(chunk, ChunkState::launched)) return false;
           if (!chunk.has_place()) throw Error(memory_.load_error());
           return chunk.state == ChunkState::ready ? !chunk.loading : chunk.lane == lane;
         });
}

// One task at a time is announced, and it starts once the scheduler has answered.
bool BatchQueue::announce(const Run& run, NodeId id) {
  if (!announcement_) {
    announcement_ = {run.id(), id};
    const auto& part = run.plan()->part;
    const auto& kernel = part.kernels[run.node(id).item];
    const auto hash = block_key(boost::hash_range(kernel.begin(), kernel.end()), part.arguments_of(id));
    actions_.emplace_back(
        TellScheduler{msg::Announce{run.id(), true, static_cast<std::uint32_t>(hash), function_name(kernel)}});
  }
  return announcement_->run == run.id() && announcement_->node == id && announcement_->heard;
}

BatchQueue::Draft BatchQueue::draft(const Run& run, Lane lane) const {
  Batch batch{run.plan(), started_count_ + 1, lane};
  Started started{batch.id, run.id(), batch.stopped};
  return {std::move(batch), std::move(started)};
}

void BatchQueue::add_task(Draft& draft, const Run& run, NodeId id) {
  auto& [batch, started] = draft;
  const auto& part = run.plan()->part;
  Batch::Call call{id,
                   0,
                   run.chunk(id)->bytes(),
                   batch.inputs.size(),
                   run.uses(id),
                   static_cast<std::uint32_t>(batch.extra_outputs.size())};
  for (const auto input : part.inputs_of(id)) {
    const auto& chunk = run.chunk(input);
    if (chunk->batch == batch.id) call.wave = std::max(call.wave, chunk->wave + 1);
    batch.inputs.push_back(chunk->bytes());
    started.in_use.emplace_back(chunk);
  }
  for (NodeId output = id, last = id + part.extra_outputs_of(id); output <= last; ++output) {
    const auto& chunk = run.chunk(output);
    chunk->state = ChunkState::launched;
    chunk->lane = batch.lane;
    chunk->batch = batch.id;
    chunk->wave = call.wave;
    started.in_use.emplace_back(chunk);
    if (output > id) batch.extra_outputs.push_back(chunk->bytes());
  }
  if (const auto scratch = run.scratch(id)) {
    started.in_use.emplace_back(scratch);
    // The user's function asks for its scratch piece by piece, while it runs.
    run.runs_user_code(id) ? void(started.scratch = scratch) : void(call.scratch = scratch->bytes());
  }
  batch.calls.push_back(call);
  started.nodes.push_back(id);
}

void BatchQueue::issue(Draft draft, const Run& run) {
  auto& [batch, started] = draft;
  const auto group = [&](const auto& call) { return std::pair(call.wave, run.node(call.node).item); };
  if (!std::ranges::is_sorted(batch.calls, {}, group)) std::ranges::stable_sort(batch.calls, {}, group);
  for (const auto& earlier : lanes_[batch.lane]) {
    const auto is_its = [&](const Pin& chunk) { return chunk->batch == earlier.id; };
    if (std::ranges::any_of(started.in_use, is_its)) batch.makers_of_inputs.push_back(earlier.stopped);
  }
  invariants_.note(run.subject(), "batch {} starts on lane {}, with the nodes {}", batch.id, batch.lane, started.nodes);
  ++started_count_;
  lanes_[batch.lane].push_back(std::move(started));
  actions_.emplace_back(std::move(batch));
}

}  // namespace shoal
