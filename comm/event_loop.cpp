#include "comm/event_loop.hpp"

#include "core/system.hpp"

#include <boost/asio/executor_work_guard.hpp>

#include <thread>
#include <utility>

namespace shoal {

EventLoop::EventLoop(UcxWorker& worker) : worker_(worker), wake_(io_, worker.descriptor()) {}

// The descriptor is UCX's to close.
EventLoop::~EventLoop() { wake_.release(); }

void EventLoop::run(const std::function<void()>& after_events) {
  using Clock = std::chrono::steady_clock;
  const auto keep_running = boost::asio::make_work_guard(io_);
  auto last_event = Clock::now();
  while (!stopped_) {
    bool happened = io_.poll() > 0;
    happened = worker_.progress() || happened;
    if (!happened) {
      if (Clock::now() - last_event < spin_time() || !worker_.arm()) {
        std::this_thread::yield();
        continue;
      }
      saw_work_ = saw_work_ || worker_.busy();
      if (!sleep()) continue;
    }
    after_events();
    const auto now = Clock::now();
    if (std::exchange(saw_work_, false) || now - last_event < spin_time()) last_event = now;
  }
}

bool EventLoop::sleep() {
  if (!std::exchange(waiting_, true)) {
    wake_.async_wait(boost::asio::posix::descriptor_base::wait_read, [this](const auto&) { waiting_ = false; });
  }
  // Not every transport signals every step of a transfer, so look again soon while one is in flight.
  return (worker_.busy() ? io_.run_one_for(std::chrono::milliseconds(1)) : io_.run_one()) > 0;
}

}  // namespace shoal
