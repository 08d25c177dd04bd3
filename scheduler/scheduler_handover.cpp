// A retiring worker takes no new work, finishes what it has, and then hands its persisted chunks to its peers.
#include "scheduler/scheduler_state.hpp"

#include <algorithm>
#include <utility>

namespace shoal {

void SchedulerState::advance_retirements() {
  for (auto next = workers_.begin(); next != workers_.end();) {
    const auto& [id, worker] = *next++;
    if (worker.retiring && worker.runs == 0 && !tasks_.needs(id)) start_handover(id);
  }
  const auto retiring = [](const auto& entry) { return entry.second.retiring; };
  if (std::ranges::any_of(workers_, retiring)) return;
  for (auto& [request, deferred] : std::exchange(deferred_, {})) submit(deferred.first, std::move(deferred.second));
  for (const auto chunks : std::exchange(deferred_releases_, {})) release(chunks);
}

void SchedulerState::start_handover(WorkerId leaver) {
  auto held = catalogue_.held_by(leaver);
  if (held.empty()) return dismiss(leaver, {});
  auto workers = working();
  const auto heirs = workers.size();
  if (heirs == 0) return dismiss(leaver, Error(Errc::unavailable, "no other worker is left to take them"));
  // The rest follow in another run.
  held.resize(std::min<std::size_t>(held.size(), max_graph_nodes));

  workers.push_back(leaver);
  std::vector<Plan> plans(workers.size());
  auto& giving = plans.back();
  Run run{.leaver = leaver};
  for (std::uint32_t i = 0; i < held.size(); ++i) {
    const auto [chunk, size_bytes] = held[i];
    giving.part.stored.push_back(chunk);
    giving.exports.push_back({giving.part.add({.size_bytes = size_bytes, .source = Source::stored, .item = i}), i});
    giving.priorities.push_back(i);

    const auto heir = i % heirs;
    auto& taking = plans[heir];
    const auto remote = static_cast<std::uint32_t>(taking.remotes.size());
    const auto node = taking.part.add({.size_bytes = size_bytes, .source = Source::remote, .item = remote});
    taking.remotes.push_back({leaver, i});
    taking.priorities.push_back(i);
    taking.keeps.push_back({chunk.graph, static_cast<std::uint32_t>(chunk.output), node});
    run.moves.emplace_back(chunk, workers[heir]);
  }
  start_run(std::move(run), workers, std::move(plans));
}

void SchedulerState::end_handover(RunId id, const std::optional<Error>& error) {
  const auto run = runs_.at(id);
  end_run(id);
  for (const auto& [chunk, heir] : run.moves) {
    // Its client may have released it meanwhile, and told only the old holder.
    if (error || !catalogue_.holder(chunk)) {
      tell(heir, msg::Release{{chunk.graph, chunk.output, 1}});
    } else {
      catalogue_.move(chunk, heir);
    }
  }
  // If an heir was lost, the next round tries the others.
  const auto present = [this](WorkerId worker) { return workers_.contains(worker); };
  if (error && std::ranges::all_of(run.workers, present)) dismiss(run.leaver, error);
}

void SchedulerState::dismiss(WorkerId leaver, const std::optional<Error>& error) {
  tell(leaver, msg::Dismiss{error});
  lose_worker(leaver, error ? fmt::format("left with its chunks: {}", error->what()) : "has left");
}

}  // namespace shoal
