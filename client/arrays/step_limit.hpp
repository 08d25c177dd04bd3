#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

namespace shoal {

// Bounds the calls of start_persist that have not ended, since each takes memory here and in the scheduler. Any thread
// may use it.
class StepLimit {
 public:
  static constexpr std::size_t max_steps = 10'000;

  // Calls `admitted` now, or else on the thread whose leave() makes room. `turn` orders and names those that wait.
  void enter(std::uint64_t turn, std::function<void()> admitted);
  // Whether it was still waiting. If so, it is never called.
  bool withdraw(std::uint64_t turn);
  void leave();

 private:
  std::mutex mutex_;
  std::size_t steps_ = 0;
  std::map<std::uint64_t, std::function<void()>> waiting_;
  bool is_admitting_ = false;
};

}  // namespace shoal
