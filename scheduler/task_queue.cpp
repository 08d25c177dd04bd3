#include "scheduler/task_queue.hpp"

namespace shoal {

class TaskQueue::State {
 public:
  TaskSettings settings;
};

TaskQueue::TaskQueue(TaskSettings settings) : state_(std::make_unique<State>(std::move(settings))) {}
TaskQueue::TaskQueue(TaskQueue&&) noexcept = default;
TaskQueue& TaskQueue::operator=(TaskQueue&&) noexcept = default;
TaskQueue::~TaskQueue() = default;

void TaskQueue::client_joined(LinkId /*link*/, RequestId /*first_request*/) {}
void TaskQueue::client_lost(LinkId /*link*/) {}
Message TaskQueue::worker_joined(WorkerId /*worker*/, const std::string& /*name*/, LinkId /*link*/) {
  return msg::Tasks{};
}
void TaskQueue::worker_retiring(WorkerId /*worker*/) {}
void TaskQueue::worker_lost(WorkerId /*worker*/, const std::string& /*what_happened*/) {}
void TaskQueue::received(LinkId /*link*/, const msg::Tasks& /*message*/) {}
std::vector<Send> TaskQueue::tick(std::chrono::steady_clock::time_point /*now*/) { return {}; }
std::vector<Send> TaskQueue::flush() { return {}; }
bool TaskQueue::needs(WorkerId /*worker*/) const { return false; }

}  // namespace shoal
