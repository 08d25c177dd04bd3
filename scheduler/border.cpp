#include "scheduler/border.hpp"

namespace shoal {

using tasks::Crossing;

bool Border::from_futures() {
  const auto crossings = futures_.take_crossings();
  if (crossings.empty()) return false;
  // A worker must hear that it keeps a value before it gets a plan that reads it.
  futures_.flush();
  // The chunks of one graph are asked for together, so that it runs once if they are lost.
  std::map<std::pair<ClientId, RequestId>, std::vector<Crossing>> sought;
  for (const auto& crossing : crossings) {
    crossing.event == Crossing::Event::sought
        ? sought[{client_of(crossing.task), crossing.chunk.graph}].push_back(crossing)
        : take(crossing);
  }
  for (const auto& [key, tasks] : sought) {
    std::vector<ChunkId> chunks;
    for (const auto& task : tasks) chunks.push_back(task.chunk);
    const auto ended = [this, tasks](const std::optional<Error>& error) { located_.push_back({tasks, error}); };
    const auto is_known = [this](ChunkId chunk) { return persisted_.catalogue().find(chunk) != nullptr; };
    std::ranges::all_of(chunks, is_known) ? graphs_.make_available(key.first, std::move(chunks), ended)
                                          : ended(persisted_.lost_history());
  }
  return true;
}

void Border::take(const Crossing& crossing) {
  const auto& [event, task, chunk, holder, error] = crossing;
  if (event == Crossing::Event::kept) return graphs_.imported(chunk, holder);
  if (event == Crossing::Event::not_kept) return graphs_.import_failed(chunk, *error);
  try {
    if (event == Crossing::Event::cited) persisted_.require_wanted({&chunk, 1});
  } catch (const Error& gone) {
    located_.push_back({{crossing}, gone});
  }
  if (persisted_.catalogue().find(chunk) == nullptr) return;
  if (event == Crossing::Event::cited || event == Crossing::Event::uncited) {
    persisted_.add_citations(chunk.graph, event == Crossing::Event::cited ? 1 : -1);
    graphs_.cancel_if_abandoned(chunk.graph);
  } else {
    persisted_.catalogue().add_readers({&chunk, 1}, event == Crossing::Event::needed ? 1 : -1);
  }
}

bool Border::from_graphs() {
  const auto wanted = graphs_.take_wanted_imports();
  const auto forgotten = persisted_.take_forgotten_imports();
  const auto located = std::exchange(located_, {});
  if (wanted.empty() && forgotten.empty() && located.empty()) return false;
  for (const auto& [tasks, error] : located) {
    for (const auto& task : tasks) {
      const auto* entry = persisted_.catalogue().find(task.chunk);
      const auto* recipe = persisted_.lineage().find(task.chunk.graph);
      error ? futures_.cannot_lend(task.task, *error)
            : futures_.lend(task.task, entry ? entry->holder : std::nullopt,
                            recipe != nullptr && recipe->rests_on_futures);
    }
  }
  for (const auto graph : forgotten) futures_.forget_array(graph);
  for (const auto chunk : wanted) futures_.keep_again(chunk);
  futures_.settle();
  return true;
}

}  // namespace shoal
