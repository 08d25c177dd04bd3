#pragma once

#include "scheduler/futures/future_tasks.hpp"
#include "scheduler/graphs/graph_jobs.hpp"

namespace shoal {

// Tells graphs and futures what each needs of the other: tasks read persisted chunks, and values become such chunks.
// Each side makes what it has lost again by its own means, when the other asks for it.
class Border {
 public:
  Border(PersistedChunks& persisted, GraphJobs& graphs, FutureTasks& futures)
      : persisted_(persisted), graphs_(graphs), futures_(futures) {}

  // These pass on what has come up, and return whether anything had. The first must precede any freeing of chunks.
  bool from_futures();
  bool from_graphs();

 private:
  struct Located {
    std::vector<tasks::Crossing> tasks;
    std::optional<Error> error;
  };

  void take(const tasks::Crossing& crossing);

  PersistedChunks& persisted_;
  GraphJobs& graphs_;
  FutureTasks& futures_;
  std::vector<Located> located_;
};

}  // namespace shoal
