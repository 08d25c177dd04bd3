#include "client/arrays/step_limit.hpp"

#include <utility>

namespace shoal {

void StepLimit::enter(std::uint64_t turn, std::function<void()> admitted) {
  std::unique_lock lock(mutex_);
  if (steps_ == max_steps || !waiting_.empty()) return void(waiting_.emplace(turn, std::move(admitted)));
  ++steps_;
  lock.unlock();
  admitted();
}

bool StepLimit::withdraw(std::uint64_t turn) {
  std::unique_lock lock(mutex_);
  const auto withdrawn = waiting_.extract(turn);
  lock.unlock();
  return !withdrawn.empty();
}

// A step of a closed client leaves as soon as it is admitted, which must not recurse.
void StepLimit::leave() {
  std::unique_lock lock(mutex_);
  --steps_;
  if (std::exchange(is_admitting_, true)) return;
  while (steps_ < max_steps && !waiting_.empty()) {
    auto admitted = std::move(waiting_.extract(waiting_.begin()).mapped());
    ++steps_;
    lock.unlock();
    std::exchange(admitted, {})();
    lock.lock();
  }
  is_admitting_ = false;
}

}  // namespace shoal
