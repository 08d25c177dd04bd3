// What must hold of a worker's futures between two events.
#include "worker/futures/future_worker_state.hpp"

#include <algorithm>

namespace shoal::tasks {

void FutureWorkerState::check_invariants() {
  if (!invariants_.are_due()) return;
  std::int64_t value_bytes = 0;
  for (const auto& [value, body] : values_) value_bytes += body->size_bytes;
  invariants_.require(value_bytes == value_bytes_, {"worker"}, "the bytes of the values are counted");

  std::unordered_map<AttemptId, std::size_t> awaited;
  for (const auto& [value, readers] : fetching_) {
    for (const auto& reader : readers) ++awaited[reader.attempt];
  }
  for (const auto& [attempt, blocked] : blocked_) {
    invariants_.require(blocked.missing > 0 && blocked.missing == awaited[attempt], {"attempt", attempt},
                        "each input that a blocked task lacks is being fetched");
  }
  for (const auto& [id, queue] : queues_) {
    invariants_.require(std::ranges::count(startable_, id) == (queue.running != 0 ? 0 : 1) &&
                            (queue.running != 0 || !queue.tasks.empty()),
                        {"queue", id}, "a queue is running, or has a task and awaits its turn");
  }
}

}  // namespace shoal::tasks
