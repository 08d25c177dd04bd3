#include "scheduler/graphs/checkpoints.hpp"

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

// After a checkpoint, the next waits so many times as long as that one took, unless the history fills its bytes.
constexpr int rest_factor = 100;
// Or unless it has so many times its limit of graphs. A checkpoint may have been slow only for standing in a queue.
constexpr std::int64_t overdue_factor = 20;
// A graph is deep if its ancestors are this part of the limit. The others are mostly constants, which may be large.
constexpr std::int64_t depth_divisor = 64;
// After a failure a chunk may have only one copy, so another checkpoint follows, until so many in a row have failed.
constexpr int max_failed_repairs = 3;

// Its outputs are these chunks as they are.
std::shared_ptr<Graph> graph_of_copies(std::vector<ChunkId> sources, const auto& bytes_of) {
  auto graph = std::make_shared<Graph>();
  graph->stored = std::move(sources);
  const auto count = static_cast<std::uint32_t>(graph->stored.size());
  for (std::uint32_t index = 0; index < count; ++index) {
    const auto node = graph->add({.size_bytes = bytes_of(index), .source = Source::stored, .item = index});
    graph->edit().outputs.push_back({node, Fate::keep, no_home, index, count});
  }
  return graph;
}

}  // namespace

bool Checkpoints::can_clear(ClientId client) const {
  const auto& limit = persisted_.lineage().limit();
  if (!limit.checkpoints || !members_.clients().contains(client)) return false;
  const auto found = clients_.find(client);
  if (found == clients_.end()) return members_.staying().size() > 1;
  const auto& state = found->second;
  if (!state.saving.empty()) return true;
  if (state.uncleared.size_bytes > limit.size_bytes) return false;
  // A lost worker's replacement is soon there.
  return (state.has_copies && persisted_.lineage().history_of(client).size_bytes <= limit.size_bytes) ||
         members_.staying().size() > 1;
}

bool Checkpoints::holds_up(ClientId client) const {
  const auto found = clients_.find(client);
  return found != clients_.end() && !found->second.saving.empty() &&
         persisted_.lineage().history_of(client).size_bytes > persisted_.lineage().limit().size_bytes / 2 * 3;
}

std::vector<Job> Checkpoints::take_due(Instant now, const std::function<RequestId(ClientId)>& next_call) {
  const auto& lineage = persisted_.lineage();
  if (!lineage.limit().checkpoints) return {};
  for (const auto& [client, history] : lineage.histories()) {
    if (members_.clients().contains(client)) clients_.try_emplace(client);
  }
  std::vector<Job> jobs;
  for (auto& [client, state] : clients_) {
    if (!is_due(client, state, now)) continue;
    const auto& limit = lineage.limit();
    const bool is_clogged = std::cmp_greater_equal(2 * state.uncleared.graphs, limit.graphs) ||
                            4 * state.uncleared.size_bytes >= limit.size_bytes;
    const bool is_repair = std::exchange(state.departures, members_.departures()) != members_.departures();
    state.saving = choose(client, state, is_clogged);
    if (state.saving.empty() && !(is_repair && state.has_copies)) state.saving = choose(client, state, true);
    state.history_at_start = lineage.history_of(client);
    if (state.saving.empty()) {
      if (!is_repair) leave_uncleared(client, state, state.history_at_start);
      if (state.failures > 0) state.failures = max_failed_repairs;  // nothing is left to try again
      continue;
    }
    state.started = now;
    state.rests_until.reset();
    jobs.push_back(job_for(next_call(client), state.saving));
  }
  return jobs;
}

bool Checkpoints::is_due(ClientId client, OfClient& state, Instant now) const {
  if (!state.saving.empty()) return false;
  if (!state.rests_until) state.rests_until = now + rest_factor * (now - state.started);
  const auto& limit = persisted_.lineage().limit();
  const auto history = persisted_.lineage().history_of(client);
  auto& left = state.uncleared;
  left = {std::min(left.graphs, history.graphs), std::min(left.size_bytes, history.size_bytes)};
  // Up to the limit, the history is worth more than a checkpoint: it survives the loss of every worker.
  const bool is_long = std::cmp_greater(history.graphs - left.graphs, limit.graphs);
  const bool is_large = history.size_bytes > std::max(limit.size_bytes, left.size_bytes + limit.size_bytes / 8) ||
                        std::cmp_greater((history.graphs - left.graphs) / overdue_factor, limit.graphs);
  const bool may_have_lost_copies = state.has_copies && state.departures != members_.departures();
  const bool tries_again = state.has_copies && state.failures > 0 && state.failures < max_failed_repairs;
  return (is_large || may_have_lost_copies || ((is_long || tries_again) && now >= *state.rests_until)) &&
         members_.staying().size() > 1;
}

// What no checkpoint can clear, such as an upload that futures came from, must not cost later steps their history.
void Checkpoints::leave_uncleared(ClientId client, OfClient& state, HistorySize uncleared) {
  const auto& lineage = persisted_.lineage();
  if (const auto excess = uncleared.size_bytes - lineage.limit().size_bytes; excess > 0) {
    const auto before = lineage.history_of(client).size_bytes;
    persisted_.trim_history(client, before - excess);
    uncleared.size_bytes -= std::min(uncleared.size_bytes, before - lineage.history_of(client).size_bytes);
  }
  state.uncleared = uncleared;
}

bool Checkpoints::has_lost_a_copy(const ChunkRange& backup) const {
  for (auto output = backup.first; output < backup.first + backup.count; output += 2) {
    const auto first = persisted_.catalogue().find({backup.graph, output})->holder;
    const auto second = persisted_.catalogue().find({backup.graph, output + 1})->holder;
    if (!first || !second || first == second) return true;
  }
  return false;
}

std::vector<Checkpoints::Saved> Checkpoints::choose(ClientId client, const OfClient& state, bool shallow_too) const {
  const auto& lineage = persisted_.lineage();
  const auto& limit = lineage.limit();
  std::vector<Saved> chosen;
  std::int64_t count = 0;
  for (const auto graph : lineage.live_graphs(client)) {
    const auto& recipe = lineage.recipe(graph);
    const bool is_deep = std::cmp_greater(recipe.depth.graphs * depth_divisor, limit.graphs) ||
                         recipe.depth.size_bytes > limit.size_bytes / depth_divisor;
    const bool has_past = !recipe.parents.empty() || recipe.origin == Lineage::Origin::futures;
    Saved saved{graph, persisted_.catalogue().needed_chunks(graph)};
    // Its other outputs could no longer be made, and its children may need them.
    const bool is_partial =
        recipe.children > 0 &&
        std::cmp_less(saved.chunks.size(), std::ranges::count(recipe.graph->outputs(), Fate::keep, &Output::fate));
    if (!is_deep && (!shallow_too || !has_past || is_partial) &&
        !persisted_.rests_on(graph, [this](const ChunkRange& backup) { return has_lost_a_copy(backup); })) {
      continue;
    }
    // What made the last checkpoint fail may have been a chunk that cannot be made again.
    const auto is_here = [this](ChunkId chunk) { return persisted_.catalogue().find(chunk)->holder.has_value(); };
    const bool may_be_lost = state.failures == 0 && recipe.origin == Lineage::Origin::graph;
    const bool can_be_read =
        std::ranges::all_of(saved.chunks, is_here) || (may_be_lost && persisted_.can_restore(saved.chunks));
    if (saved.chunks.empty() || !can_be_read || 2 * (count + std::ssize(saved.chunks)) > max_graph_nodes) continue;
    count += std::ssize(saved.chunks);
    chosen.push_back(std::move(saved));
  }
  return chosen;
}

Job Checkpoints::job_for(RequestId call, std::span<const Saved> saving) {
  std::vector<ChunkId> sources;
  for (const auto& saved : saving) sources.insert(sources.end(), saved.chunks.begin(), saved.chunks.end());
  const auto bytes_of = [&](std::size_t index) { return persisted_.catalogue().find(sources[index])->size_bytes; };
  const auto count = static_cast<std::uint32_t>(2 * sources.size());

  const auto graph = graph_of_copies(sources, bytes_of);
  auto& outputs = graph->edit().outputs;
  outputs.clear();
  std::vector<ChunkId> twins;
  for (std::uint32_t index = 0; index < count; ++index) {
    outputs.push_back({index / 2, index % 2 == 0 ? Fate::keep : Fate::keep_elsewhere, no_home, index, count});
    twins.push_back({call, index ^ 1U});
  }
  const auto from_twins = graph_of_copies(std::move(twins), [&](std::size_t index) { return bytes_of(index / 2); });
  const auto serial = persisted_.lineage().add(call, from_twins, {}, Lineage::Origin::checkpoint).serial;
  persisted_.catalogue().add(call, *graph);

  Job job{Job::Kind::checkpoint, call, call, graph, serial};
  job.priority = INT32_MIN;  // which gives it a strand of its own, and it has no task that could be held up
  job.outputs.resize(count);
  std::iota(job.outputs.begin(), job.outputs.end(), 0);
  job.inputs = std::move(sources);
  return job;
}

void Checkpoints::ended(RequestId call, bool succeeded) {
  const auto found = clients_.find(client_of(call));
  if (found == clients_.end()) return;
  auto& state = found->second;
  auto& catalogue = persisted_.catalogue();
  const auto before = persisted_.lineage().history_of(client_of(call));
  ChunkRange backup{call};
  for (const auto& [graph, chunks] : std::exchange(state.saving, {})) {
    backup = {call, backup.first + backup.count, 2 * chunks.size()};
    // A job may have to start again from what its graph has now.
    if (!succeeded || catalogue.has_jobs(graph)) {
      catalogue.release(backup);
      continue;
    }
    // A chunk that was not saved is copied from one that never existed.
    std::vector<ChunkId> sources(persisted_.lineage().recipe(graph).graph->outputs().size());
    for (auto copy = backup.first; const auto chunk : chunks)
      sources[chunk.output] = {call, std::exchange(copy, copy + 2)};
    const auto bytes_of = [&](std::size_t output) { return catalogue.find({graph, output})->size_bytes; };
    persisted_.replace_recipe(graph, graph_of_copies(std::move(sources), bytes_of), backup);
    state.has_copies = true;
  }
  const auto after = persisted_.lineage().history_of(client_of(call));
  const auto& start = state.history_at_start;
  leave_uncleared(client_of(call), state,
                  {std::max<std::int64_t>(start.graphs - (before.graphs - after.graphs), 0),
                   std::max<std::int64_t>(start.size_bytes - (before.size_bytes - after.size_bytes), 0)});
  state.failures = succeeded ? 0 : std::min(state.failures + 1, max_failed_repairs);
}

}  // namespace shoal
