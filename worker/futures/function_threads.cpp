#include "worker/futures/function_threads.hpp"

#include "core/base/unfinished_span.hpp"
#include "core/os/process_limits.hpp"
#include "core/os/spin.hpp"
#include "worker/futures/running_task.hpp"

#include <utility>

namespace shoal::tasks {
namespace {

constexpr std::size_t max_threads = 64;
// While a queue has more to do, its reports gather for this long.
constexpr std::int64_t report_interval_ns = 200'000;

bool calls_function(const Kind& kind) { return kind.mode == Mode::call || kind.mode == Mode::run; }

}  // namespace

// If the system refuses a thread, the tasks wait for those that there are.
bool FunctionThreads::add_thread() try {
  starting_threads(1, [this] {
    if (running_.size() == threads_.size()) running_.emplace_back();
    threads_.emplace_back([this, &running = running_.back()](const std::stop_token& stop) { serve(stop, running); });
  });
  return true;
} catch (const Error&) {
  if (threads_.empty()) throw;
  return false;
}

void FunctionThreads::wake(std::unique_lock<std::mutex> lock) {
  const auto startable = state_.startable();
  const auto polling = polling_;
  while (idle_ < startable && threads_.size() < max_threads && add_thread()) ++idle_;
  lock.unlock();
  if (startable > 0) startable_ = true;
  for (auto woken = polling; woken < startable; ++woken) wake_.notify_one();
}

Timeline FunctionThreads::take_spans(bool record) {
  std::unique_lock lock(mutex_);
  recording_ = record;
  for (const auto& [kind, start_ns] : running_) {
    const auto span = unfinished_span(Activity::task, start_ns, clock_ns());
    if (record && kind != nullptr && is_unfinished(span)) spans_.add(span, this_worker_name(), kind->function.name);
  }
  auto taken = std::exchange(spans_, SpanLog(max_spans_between_polls));
  lock.unlock();
  return taken.take();
}

std::optional<FutureWorkerState::ReadyTask> FunctionThreads::wait_for_task(std::unique_lock<std::mutex>& lock,
                                                                           const std::stop_token& stop) {
  if (state_.startable() == 0) {
    startable_ = false;
    ++polling_;
    lock.unlock();
    for (Spin spin; !startable_ && spin.again(false);) {
    }
    lock.lock();
    --polling_;
    wake_.wait(lock, stop, [this] { return state_.startable() > 0; });
  }
  return stop.stop_requested() ? std::nullopt : state_.start();
}

void FunctionThreads::serve(const std::stop_token& stop, Running& running) {
  const bool on_gpu = device_.info().kind == DeviceKind::cuda;
  bool attached = false;
  TaskTools tools{device_, plugins_, memory_};
  auto reported_ns = clock_ns();
  std::unique_lock lock(mutex_);
  while (auto task = wait_for_task(lock, stop)) {
    --idle_;
    const auto start_ns = clock_ns();
    if (!task->announce && calls_function(*task->kind)) running = {task->kind.get(), start_ns};
    lock.unlock();
    FutureWorkerState::Outcome outcome;
    try {
      if (!attached) device_.attach_thread();
      attached = true;
      if (!task->announce) outcome = RunningTask(*task, tools).run();
    } catch (const Error& error) {
      outcome = {Report::Status::failed, error.code(), error.what()};
    }
    // The fault may be another function's. Without a report, the scheduler finds out whose.
    if (on_gpu && device_.broken()) {
      lock.lock();
      running = {};
      lock.unlock();
      return events_.device_broke(
          {Errc::task_failed, outcome.status == Report::Status::failed
                                  ? outcome.bytes
                                  : "a kernel failed while " + task->kind->function.name + " ran"});
    }
    const auto end_ns = clock_ns();
    task->inputs.clear();

    lock.lock();
    ++idle_;
    if (std::exchange(running, {}).kind != nullptr && recording_) {
      const auto size_bytes = std::ssize(outcome.bytes) + (outcome.body ? outcome.body->size_bytes : 0);
      spans_.add({start_ns, end_ns, size_bytes, 1, Activity::task}, this_worker_name(), task->kind->function.name);
    }
    state_.finished(*task, std::move(outcome), end_ns - start_ns);
    if (state_.has_queued(task->queue) && task->kind->mode == Mode::call && end_ns - reported_ns < report_interval_ns)
      continue;
    reported_ns = end_ns;
    lock.unlock();
    events_.has_reports();
    lock.lock();
  }
}

}  // namespace shoal::tasks
