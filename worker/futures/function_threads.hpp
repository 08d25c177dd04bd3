#pragma once

#include "device/device.hpp"
#include "worker/futures/future_worker_state.hpp"

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace shoal {

class Plugins;

namespace tasks {

class ValueMemory;

// The threads that run a FutureWorkerState's tasks: as many as it has queues at work, up to a bound. They take their
// next task from it themselves, so a stream of short tasks needs no other thread.
class FunctionThreads {
 public:
  // Both are called on a queue's thread.
  struct Events {
    std::function<void()> has_reports;
    std::function<void(const Error&)> device_broke;
  };

  // `mutex` guards `state`, and both outlive this. The destructor waits for the functions that are running.
  FunctionThreads(const Device& device, Plugins& plugins, ValueMemory& memory, FutureWorkerState& state,
                  std::mutex& mutex, Events events)
      : device_(device), plugins_(plugins), memory_(memory), events_(std::move(events)), mutex_(mutex), state_(state) {}

  // From one other thread, with the lock under which it has changed the state. Threads take up what is startable.
  void wake(std::unique_lock<std::mutex> lock);
  // The functions that have returned since the last call, and the long ones that are running. From now on it keeps them
  // only if `record`.
  Timeline take_spans(bool record);

 private:
  struct Running {
    const Kind* kind = nullptr;  // null between functions
    std::int64_t start_ns = 0;
  };

  bool add_thread();
  void serve(const std::stop_token& stop, Running& running);
  std::optional<FutureWorkerState::ReadyTask> wait_for_task(std::unique_lock<std::mutex>& lock,
                                                            const std::stop_token& stop);

  const Device& device_;
  Plugins& plugins_;
  ValueMemory& memory_;
  Events events_;
  std::mutex& mutex_;
  FutureWorkerState& state_;
  std::condition_variable_any wake_;
  bool recording_ = false;
  SpanLog spans_{max_spans_between_polls};
  std::atomic<bool> startable_ = false;  // polled without the mutex
  std::size_t idle_ = 0;
  std::size_t polling_ = 0;      // of the idle
  std::deque<Running> running_;  // by thread
  std::vector<std::jthread> threads_;
};

}  // namespace tasks
}  // namespace shoal
