#include "core/os/awaited.hpp"

#include "core/os/spin.hpp"

#include <algorithm>
#include <utility>

namespace shoal {
namespace {

thread_local const Supervisor* innermost = nullptr;

}  // namespace

Supervisor::Supervisor(std::function<bool()> wants_stop, std::shared_ptr<Progress> progress)
    : wants_stop_(std::move(wants_stop)), progress_(std::move(progress)), outer_(std::exchange(innermost, this)) {}
Supervisor::~Supervisor() { innermost = outer_; }
const Supervisor* Supervisor::current() { return innermost; }

void Awaited::set() {
  {
    const std::scoped_lock lock(mutex_);
    is_set_ = true;
  }
  changed_.notify_one();
}

bool Awaited::wait(const std::function<void()>& cancel, std::optional<Clock::time_point> deadline) {
  const auto end = deadline.value_or(Clock::time_point::max());
  if (spin_until(is_set_, end)) return true;
  const auto sleep_until = [this](Clock::time_point time) {
    std::unique_lock lock(mutex_);
    // The C library may count in the time of day, where a far deadline overflows.
    while (!is_set_ && Clock::now() < time) {
      changed_.wait_until(lock, std::min(time, Clock::now() + std::chrono::hours(1)));
    }
    return is_set_.load();
  };
  for (const auto* supervisor = Supervisor::current(); supervisor != nullptr && Clock::now() < end;) {
    if (sleep_until(std::min(end, Clock::now() + Supervisor::period))) return true;
    if (!supervisor->wants_stop()) continue;
    cancel();
    break;
  }
  return sleep_until(end);
}

}  // namespace shoal
