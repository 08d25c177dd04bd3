#include "comm/event_loop.hpp"

#include "core/spin.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <algorithm>
#include <utility>

namespace shoal {

void EventLoop::add(UcxWorker& worker) {
  sources_.push_back(std::make_shared<Source>(worker, boost::asio::posix::stream_descriptor(io_, worker.descriptor())));
}

void EventLoop::remove(const UcxWorker& worker) {
  std::erase_if(sources_, [&](const auto& source) { return &source->worker == &worker; });
}

void EventLoop::run(const std::function<void()>& after_events, const std::function<bool()>& has_work_in_flight) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds timer_precision(200);
  const auto keep_running = boost::asio::make_work_guard(io_);
  Spin spin;
  auto next_look_at_timers = Clock::now();
  while (!stopped_) {
    bool happened = run_posted();
    if (const auto now = Clock::now(); now >= next_look_at_timers) {
      next_look_at_timers = now + timer_precision;
      happened = io_.poll() > 0 || happened;
    }
    happened = progress() || happened;
    if (!happened) {
      if (spin.again(has_work_in_flight()) || !arm()) continue;
      saw_work_ = saw_work_ || is_busy();
      if (!sleep()) continue;
    }
    after_events();
    if (std::exchange(saw_work_, false) || spin.is_young()) spin = {};
  }
}

// All of it is under the mutex, since the loop may be gone once the work has run.
void EventLoop::post(std::function<void()> work) {
  const std::scoped_lock lock(posting_);
  posted_.push_back(std::move(work));
  has_posted_ = true;
  if (asleep_.exchange(false)) boost::asio::post(io_, [] {});
}

std::shared_ptr<void> EventLoop::after(std::chrono::milliseconds delay, std::function<void()> work) {
  // Anything longer would overflow the clock's nanoseconds.
  const auto bounded = std::min<std::chrono::milliseconds>(delay, std::chrono::years(100));
  auto timer = std::make_shared<boost::asio::steady_timer>(io_, bounded);
  timer->async_wait([wanted = std::weak_ptr(timer), work = std::move(work)](const auto&) {
    if (!wanted.expired()) work();
  });
  return timer;
}

bool EventLoop::run_posted() {
  if (!has_posted_) return false;
  // To wait for the poster would be to sleep.
  std::unique_lock lock(posting_, std::try_to_lock);
  if (!lock) return false;
  has_posted_ = false;
  running_.swap(posted_);
  lock.unlock();
  saw_work_ = true;
  for (auto& work : running_) std::exchange(work, {})();
  running_.clear();
  return true;
}

bool EventLoop::progress() {
  bool happened = false;
  // NOLINTNEXTLINE(modernize-loop-convert): a worker that accepts a link may add another
  for (std::size_t i = 0; i < sources_.size(); ++i) happened = sources_[i]->worker.progress() || happened;
  return happened;
}

bool EventLoop::arm() {
  return std::ranges::all_of(sources_, [](const auto& source) { return source->worker.arm(); });
}

bool EventLoop::is_busy() const {
  return std::ranges::any_of(sources_, [](const auto& source) { return source->worker.busy(); });
}

bool EventLoop::sleep() {
  for (const auto& source : sources_) {
    if (std::exchange(source->waiting, true)) continue;
    source->wake.async_wait(boost::asio::posix::descriptor_base::wait_read,
                            [weak = std::weak_ptr(source)](const auto&) {
                              if (const auto woken = weak.lock()) woken->waiting = false;
                            });
  }
  // A poster sets its flag and then reads this one, so one of the two sees the other.
  asleep_ = true;
  // Not every transport signals every step of a transfer, so look again soon while one is in flight.
  const bool woken = !has_posted_ && (is_busy() ? io_.run_one_for(std::chrono::milliseconds(1)) : io_.run_one()) > 0;
  asleep_ = false;
  return woken;
}

}  // namespace shoal
