#include "scheduler/scheduler.hpp"

#include "core/log.hpp"
#include "core/system.hpp"

#include <algorithm>

namespace shoal {

Scheduler::Scheduler(const SchedulerConfig& config)
    : config_(config),
      state_(random_word(), {config.worker_timeout, config.plugins}),
      network_(config.ucx, config.token,
               {.message = std::bind_front(&Scheduler::on_message, this),
                .lost = std::bind_front(&Scheduler::on_lost, this),
                .after_events = [this] { send_all(state_.tick(std::chrono::steady_clock::now())); }}),
      address_(network_.listen(config.host, config.port)),
      thread_([this] {
        keep_ticking();
        network_.run();
      }) {
  logging::info("scheduler listening on {}", address_);
}

Scheduler::~Scheduler() {
  network_.post([this] { network_.stop(); });
}

void Scheduler::on_message(LinkId link, Message message) {
  if (const auto* join = std::get_if<msg::WorkerJoin>(&message)) {
    logging::info("a worker joined from {} (pid {} on {})", join->info.address, join->info.pid, join->info.host);
    network_.watch(link, config_.worker_timeout);
    config_.worker_joined(*join);
  } else if (std::holds_alternative<msg::Shutdown>(message)) {
    config_.shutdown_asked();
  }
  send_all(state_.received(link, std::move(message)));
}

void Scheduler::on_lost(LinkId link, const Error& reason) {
  if (state_.is_worker(link)) logging::warning("lost a worker: {}", reason.what());
  send_all(state_.lost(link, reason));
}

// The timer is an event, so a tick follows it.
void Scheduler::keep_ticking() {
  using namespace std::chrono_literals;
  ticker_ = network_.after(std::clamp(config_.worker_timeout / 4, 1ms, 1000ms), [this] { keep_ticking(); });
}

void Scheduler::send_all(const std::vector<Send>& sends) {
  for (const auto& [link, message] : sends) network_.send(link, message);
}

}  // namespace shoal
