#include "scheduler/graphs/persisted_chunks.hpp"

#include <algorithm>
#include <limits>

namespace shoal {
namespace {

constexpr std::size_t max_failures = 256;

}  // namespace

void PersistedChunks::require_wanted(std::span<const ChunkId> chunks) const {
  for (const auto chunk : chunks) {
    if (const auto* entry = catalogue_.find(chunk); entry != nullptr && entry->wanted) continue;
    const auto failure = std::ranges::find(failures_, chunk.graph, [](const auto& each) { return each.first; });
    if (failure != failures_.end()) throw Error(failure->second);
    fail(Errc::data_lost, "a persisted array is gone: {}",
         members_.clients().contains(client_of(chunk.graph)) ? "it was never finished"
                                                             : "the client that persisted it has closed");
  }
}

void PersistedChunks::note_failure(RequestId graph, const Error& error) {
  failures_.emplace_front(graph, error);
  if (failures_.size() > max_failures) failures_.pop_back();
}

void PersistedChunks::release_all(RequestId graph) {
  catalogue_.release({graph, 0, std::numeric_limits<std::uint64_t>::max()});
}

// Goes from the newest graph to the oldest, so that each is run once for all that is wanted of it.
std::vector<Job> PersistedChunks::restores_for(const Job& job) const {
  std::map<std::pair<std::uint64_t, RequestId>, std::set<std::uint32_t>> wanted;
  const auto want = [&](std::span<const ChunkId> chunks) {
    for (const auto chunk : chunks) {
      const auto* entry = catalogue_.find(chunk);
      if (entry != nullptr && (entry->holder || entry->maker != 0)) continue;
      if (!lineage_.contains(chunk.graph)) throw lost_history();
      const auto& recipe = lineage_.recipe(chunk.graph);
      if (recipe.origin == Lineage::Origin::futures) continue;
      if (const auto* twin = catalogue_.find({chunk.graph, chunk.output ^ 1U});
          recipe.origin == Lineage::Origin::checkpoint && (!twin->holder || twin->maker != 0)) {
        fail(Errc::data_lost, "a persisted array is gone, and so are both copies of its checkpoint{}",
             members_.last_departure());
      }
      wanted[{recipe.serial, chunk.graph}].insert(static_cast<std::uint32_t>(chunk.output));
    }
  };
  want(job.inputs);
  std::vector<Job> restores;
  while (!wanted.empty()) {
    const auto newest = wanted.extract(std::prev(wanted.end()));
    const auto [serial, source] = newest.key();
    auto& restore =
        restores.emplace_back(Job{Job::Kind::restore, job.call, source, lineage_.recipe(source).graph, serial});
    restore.priority = job.kind == Job::Kind::checkpoint ? 0 : job.priority;
    restore.outputs.assign(newest.mapped().begin(), newest.mapped().end());
    restore.inputs = inputs_for(*restore.graph, restore.outputs);
    want(restore.inputs);
  }
  return restores;
}

bool PersistedChunks::can_restore(std::vector<ChunkId> chunks) const try {
  restores_for(
      {.kind = Job::Kind::who_has, .call = 0, .source = 0, .graph = {}, .serial = 0, .inputs = std::move(chunks)});
  return true;
} catch (const Error&) {
  return false;
}

Error PersistedChunks::lost_history() const {
  return make_error(Errc::data_lost, "a persisted array is gone, and cannot be made again: {}{}",
                    lineage_.why_forgotten(), members_.last_departure());
}

bool PersistedChunks::rests_on(RequestId graph, const std::function<bool(const ChunkRange&)>& test) const {
  std::set<RequestId> seen;
  for (std::vector pending{graph}; !pending.empty();) {
    const auto next = pending.back();
    pending.pop_back();
    const auto* recipe = lineage_.find(next);
    if (recipe == nullptr || !seen.insert(next).second) continue;
    if (recipe->backup.count > 0 && test(recipe->backup)) return true;
    pending.insert(pending.end(), recipe->parents.begin(), recipe->parents.end());
  }
  return false;
}

void PersistedChunks::add_citations(RequestId graph, int count) {
  lineage_.add_children(graph, count);
  catalogue_.add_jobs(graph, 0);  // so that it is looked at, if it is idle
}

void PersistedChunks::replace_recipe(RequestId graph, std::shared_ptr<const Graph> copier, ChunkRange backup) {
  let_go(lineage_.replace(graph, std::move(copier), backup, catalogue_));
}

void PersistedChunks::let_go(std::span<const Lineage::Forgotten> forgotten) {
  for (const auto& [graph, origin, had_uploads, backup] : forgotten) {
    if (!lineage_.contains(graph)) catalogue_.erase(graph);
    if (had_uploads) outbox_.reply(graph, msg::Forget{graph});
    if (origin == Lineage::Origin::futures) forgotten_imports_.push_back(graph);
    catalogue_.release(backup);
  }
}

// A graph that is forgotten may release the chunks of a checkpoint, and so leave another idle.
void PersistedChunks::free_unneeded() {
  for (auto idle = catalogue_.take_idle(); !idle.empty(); idle = catalogue_.take_idle()) {
    for (const auto graph : idle) {
      if (!lineage_.contains(graph) || catalogue_.in_use(graph)) continue;
      let_go(lineage_.retire(graph, catalogue_, is_elastic(client_of(graph))));
    }
  }
  for (const auto& [chunks, holders] : catalogue_.take_freed()) {
    for (const auto worker : holders) outbox_.to_worker(worker, msg::Release{chunks});
  }
}

}  // namespace shoal
