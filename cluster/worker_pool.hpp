#pragma once

#include "cluster/start_report.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace shoal {

// Worker processes that end with this object, or with this process. One that the scheduler has lost is replaced.
class WorkerPool {
 public:
  // `replaced` gets the new pids, on a thread of the pool's.
  explicit WorkerPool(std::function<void(const std::vector<int>&)> replaced) : replaced_(std::move(replaced)) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Returns when all have joined the scheduler.
  void start(const std::vector<SpawnOptions>& commands, const std::stop_token& stop);
  // Does nothing unless the process is one of its own. From any thread.
  void replace(int pid, const std::string& birth);

  std::vector<int> pids() const;

 private:
  struct Member {
    SpawnOptions command;
    StartingProcess child;
    std::string birth;
  };

  static Member spawn(const SpawnOptions& command);
  void keep_full(const std::stop_token& stop);
  void respawn(Member& member, const std::stop_token& stop);

  std::function<void(const std::vector<int>&)> replaced_;
  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<Member> members_;  // once started, only the keeper changes them
  std::deque<std::pair<int, std::string>> lost_;
  static constexpr std::chrono::milliseconds first_retry{200};
  std::chrono::milliseconds retry_after_ = first_retry;
  std::jthread keeper_;
};

}  // namespace shoal
