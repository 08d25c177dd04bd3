#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

namespace shoal {

// While one lives, it looks after the blocking calls of its thread. An interpreter handles its signals this way.
class Supervisor {
 public:
  static constexpr std::chrono::milliseconds period{50};

  struct Progress {
    std::atomic<std::int64_t> done = 0, total = 0;  // tasks
  };

  // `wants_stop` is called on the waiting thread, once a period. With `progress`, calls report there.
  explicit Supervisor(std::function<bool()> wants_stop, std::shared_ptr<Progress> progress = {});
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // Null if this thread has none.
  static const Supervisor* current();
  bool wants_stop() const { return wants_stop_(); }
  const std::shared_ptr<Progress>& progress() const { return progress_; }

 private:
  std::function<bool()> wants_stop_;
  std::shared_ptr<Progress> progress_;
  const Supervisor* outer_;
};

// The end of some work, for which one thread waits. Whoever sets it must share its ownership.
class Awaited {
 public:
  using Clock = std::chrono::steady_clock;

  void set();
  // False if the deadline passes. If the thread's Supervisor wants to stop, this calls `cancel` once, which must lead
  // to set().
  bool wait(const std::function<void()>& cancel, std::optional<Clock::time_point> deadline = {});

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> is_set_ = false;
};

}  // namespace shoal
