#include "worker/task_runner.hpp"

namespace shoal {

class TaskRunner::Impl {
 public:
  std::function<void(const Error&)> broke;
};

TaskRunner::TaskRunner(const Device& /*device*/, Network& /*network*/, Peers& /*peers*/,
                       std::function<void(const Error&)> broke)
    : impl_(std::make_unique<Impl>(std::move(broke))) {}
TaskRunner::~TaskRunner() = default;

bool TaskRunner::received(LinkId /*link*/, bool /*from_scheduler*/, const Message& message) {
  return std::holds_alternative<msg::Tasks>(message);
}
void TaskRunner::advance(LinkId /*scheduler*/) {}
void TaskRunner::add_to(WorkerInfo& /*info*/) const {}

}  // namespace shoal
