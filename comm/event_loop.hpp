#pragma once

#include "comm/ucx_worker.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include <atomic>
#include <mutex>

namespace shoal {

// Drives UCP workers and an io_context from one thread. It polls for a short while after work, and then sleeps on
// UCX's descriptors inside Asio.
class EventLoop {
 public:
  void add(UcxWorker& worker);
  // Not from a worker's progress().
  void remove(const UcxWorker& worker);
  // These two cover all the workers.
  bool progress();
  bool is_busy() const;

  // Returns after stop(). `after_events` follows every round in which something happened.
  void run(const std::function<void()>& after_events, const std::function<bool()>& has_work_in_flight);
  // From any thread.
  void post(std::function<void()> work);
  // Runs `work` after the delay, unless the returned handle has been dropped.
  [[nodiscard]] std::shared_ptr<void> after(std::chrono::milliseconds delay, std::function<void()> work);
  // From a handler of this loop.
  void note_work() { saw_work_ = true; }  // as opposed to a timer or a heartbeat, after which nothing more is expected
  void stop() { stopped_ = true; }

 private:
  struct Source {
    UcxWorker& worker;
    boost::asio::posix::stream_descriptor wake;
    bool waiting = false;

    ~Source() { wake.release(); }  // it is UCX's to close
  };

  bool run_posted();
  bool arm();
  bool sleep();

  boost::asio::io_context io_{1};
  std::vector<std::shared_ptr<Source>> sources_;
  // Polling Asio is a system call, so posted work has a queue of its own, and Asio only wakes the loop for it.
  std::mutex posting_;
  std::vector<std::function<void()>> posted_;
  std::vector<std::function<void()>> running_;
  std::atomic<bool> has_posted_ = false;
  std::atomic<bool> asleep_ = false;
  bool saw_work_ = false;
  bool stopped_ = false;
};

}  // namespace shoal
