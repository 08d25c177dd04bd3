// The tasks at the border with arrays: those that lend a persisted chunk, and those that keep a value as one.
#include "comm/protocol/task_arguments.hpp"
#include "scheduler/futures/task_graph.hpp"

namespace shoal::tasks {

using Event = Crossing::Event;

void TaskGraph::cross(Event event, const Task& task) {
  if (task.kind().mode == Mode::lend) crossings_.push_back({event, task.id, *task.chunk});
}

void TaskGraph::enter_border(Task& task) {
  const auto mode = task.kind().mode;
  if (mode != Mode::lend && mode != Mode::keep) return;
  task.chunk = std::make_unique<ChunkId>(ChunkArguments::unpack(task.arguments).chunk);
  cross(Event::cited, task);
  if (mode == Mode::keep) task.serves_array = keepers_.emplace(*task.chunk, task.id).second;
}

void TaskGraph::tell_array(Task& task) {
  if (task.serves_array && task.state == Task::State::failed) {
    crossings_.push_back({Event::not_kept, task.id, *task.chunk, 0, task.error});
  } else if (task.serves_array && task.stored()) {
    const auto holder = task.holders.front();
    batcher_.to_worker(holder).kept.push_back({task.value.stored_as, task.chunk->graph, task.chunk->output});
    crossings_.push_back({Event::kept, task.id, *task.chunk, holder});
  }
  release(task);
}

void TaskGraph::keep_again(ChunkId chunk) {
  const auto found = keepers_.find(chunk);
  if (found == keepers_.end()) {
    const Error gone(Errc::data_lost,
                     "a persisted array is gone, and the client whose futures it came from has closed");
    return crossings_.push_back({Event::not_kept, 0, chunk, 0, std::make_shared<const Error>(gone)});
  }
  auto& task = tasks_.at(found->second);
  if (task.state == Task::State::failed) return tell_array(task);
  if (task.state != Task::State::dropped) return;
  task.held = true;
  start(task);
}

void TaskGraph::forget_arrays(RequestId first, RequestId end) {
  for (auto next = keepers_.lower_bound({first, 0}); next != keepers_.end() && next->first.graph < end;) {
    auto& task = tasks_.at(keepers_.extract(next++).mapped());
    task.serves_array = false;
    release(task);
  }
}

}  // namespace shoal::tasks
