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
                .after_events = [this] { tick(); }}),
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
    workers_[link] = *join;
  } else if (std::holds_alternative<msg::ClientJoin>(message)) {
    // A client that is merely stopped, as in a debugger, keeps its arrays.
    network_.watch(link, config_.worker_timeout, [this, link] { return state_.depends_on(link); });
  } else if (const auto* last_words = std::get_if<msg::Dismiss>(&message); last_words != nullptr && last_words->error) {
    evict(link, *last_words->error);
  } else if (std::holds_alternative<msg::Shutdown>(message)) {
    config_.shutdown_asked();
  }
  send_all(state_.received(link, std::move(message)));
}

void Scheduler::on_lost(LinkId link, const Error& reason) {
  evict(link, reason);
  workers_.erase(link);
  send_all(state_.lost(link, reason));
}

// This comes before its peers hear of it, and reuse the buffers that it may write to.
void Scheduler::evict(LinkId link, const Error& reason) {
  if (!state_.is_worker(link)) return;
  const auto& worker = workers_.at(link);
  logging::warning("lost the worker with pid {} on {}: {}", worker.info.pid, worker.info.host, reason.what());
  config_.worker_evicted(worker);
}

void Scheduler::tick() {
  using namespace std::chrono_literals;
  send_all(state_.tick(std::chrono::steady_clock::now()));
  if (state_.is_waiting() && !early_tick_) early_tick_ = network_.after(25ms, [this] { early_tick_.reset(); });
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
