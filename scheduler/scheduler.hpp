#pragma once

#include "comm/links/network.hpp"
#include "dashboard/dashboard.hpp"
#include "scheduler/monitor/observer.hpp"
#include "scheduler/scheduler_state.hpp"

#include <thread>

namespace shoal {

struct SchedulerConfig {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;
  std::string token{};
  bool shared_memory = true;
  std::chrono::milliseconds worker_timeout{30'000};
  std::vector<std::string> plugins{};
  bool checkpoints = true;
  std::string dashboard_address{};  // empty for none
  std::string viewing_token{};
  // These run on the scheduler's thread.
  std::function<void(const msg::WorkerJoin&)> worker_joined = [](const auto&) {};
  std::function<void(const msg::WorkerJoin&)> worker_evicted = [](const auto&) {};
  // Of a worker whose link is lost: how its process has ended, if that is known.
  std::function<std::optional<std::string>(const msg::WorkerJoin&)> ending_of = [](const auto&) {
    return std::nullopt;
  };
  std::function<void()> shutdown_asked = [] {};
  // The scheduler cannot go on. It has told its peers why, and listens no more.
  std::function<void(const Error&)> failed = [](const Error&) {};
};

// Serves a SchedulerState on a thread of its own, until it is destroyed.
class Scheduler {
 public:
  explicit Scheduler(const SchedulerConfig& config);
  ~Scheduler();

  const std::string& address() const { return address_; }
  // Empty if it has no dashboard.
  std::string dashboard_link() const { return dashboard_ ? dashboard_->link() : ""; }

 private:
  void serve();
  void on_message(LinkId link, Message message);
  void on_lost(LinkId link, const Error& of_link);
  void evict(LinkId link, const Error& reason);
  void tick();
  void keep_ticking();
  std::unique_ptr<Dashboard> open_dashboard();
  void send_all(std::vector<Send> sends);

  SchedulerConfig config_;
  SchedulerState state_;
  Observer observer_;
  Network network_;
  std::string address_;
  std::unique_ptr<Dashboard> dashboard_;
  std::shared_ptr<void> observer_tick_;
  std::shared_ptr<void> ticker_;
  std::shared_ptr<void> early_tick_;
  std::jthread thread_;
};

}  // namespace shoal
