#include "scheduler/scheduler.hpp"

#include "core/base/fail.hpp"
#include "core/os/log.hpp"
#include "core/os/system.hpp"

#include <algorithm>

namespace shoal {
namespace {

// What the worker on this link said of itself.
std::optional<msg::WorkerJoin> worker_on(const Membership& members, LinkId link) {
  const auto id = members.worker_on(link);
  if (!id) return {};
  const auto& worker = members.workers().at(*id);
  return msg::WorkerJoin{worker.info, worker.birth};
}

}  // namespace

Scheduler::Scheduler(const SchedulerConfig& config)
    : config_(config),
      state_(random_word(),
             {.worker_timeout = config.worker_timeout,
              .plugins = config.plugins,
              .task_failed = [this](const Error& error) { observer_.task_failed(error, clock_ns()); }},
             {.checkpoints = config.checkpoints}),
      observer_({.send = [this](LinkId link, const Message& message) { network_.send(link, message); },
                 .run_of = [this](RequestId call) { return state_.graphs().run_of(call); },
                 .rehearse = [this](const Graph& graph) { return state_.graphs().rehearse(graph); },
                 .tasks_pending = [this] { return state_.futures().pending(); }}),
      network_({.shared_memory = config.shared_memory}, config.token,
               {.message = std::bind_front(&Scheduler::on_message, this),
                .lost = std::bind_front(&Scheduler::on_lost, this),
                .after_events = [this] { tick(); },
                .has_work_in_flight = [this] { return state_.graphs().has_runs(); }}),
      address_(network_.listen(config.host, config.port)),
      dashboard_(open_dashboard()),
      thread_([this] { serve(); }) {
  logging::info("scheduler listening on {}", address_);
}

Scheduler::~Scheduler() {
  network_.post([this] {
    network_.close_all({Errc::connection_lost, "the cluster was stopped"});
    network_.stop();
  });
}

// After an exception the state may be half changed, so no answer from it could be trusted.
void Scheduler::serve() {
  try {
    keep_ticking();
    network_.run();
  } catch (const std::exception&) {
    const auto error =
        make_error(Errc::connection_lost, "the scheduler cannot go on: {}", current_error(Errc::unavailable).what());
    logging::warning("{}", error.what());
    network_.close_all(error);
    config_.failed(error);
  }
}

std::unique_ptr<Dashboard> Scheduler::open_dashboard() {
  if (config_.dashboard_address.empty()) return nullptr;
  return std::make_unique<Dashboard>(config_.dashboard_address, config_.viewing_token, config_.token,
                                     [this](Depth depth, const auto& deliver) {
                                       network_.post([=, this] { observer_.look(depth, deliver, clock_ns()); });
                                     });
}

void Scheduler::on_message(LinkId link, Message message) {
  observer_.received(link, message, clock_ns());
  if (const auto* join = std::get_if<msg::WorkerJoin>(&message)) {
    logging::info("a worker joined from {} (pid {} on {})", join->info.address, join->info.pid, join->info.host);
    network_.ping_peer(link, config_.worker_timeout);
    config_.worker_joined(*join);
  } else if (std::holds_alternative<msg::ClientJoin>(message)) {
    // A client that is merely stopped, as in a debugger, keeps its arrays.
    network_.ping_peer(link, config_.worker_timeout, [this, link] {
      const auto client = state_.members().client_on(link);
      return client && state_.graphs().depends_on(*client);
    });
  } else if (const auto* last_words = std::get_if<msg::Dismiss>(&message); last_words != nullptr && last_words->error) {
    evict(link, *last_words->error);
  } else if (std::holds_alternative<msg::Shutdown>(message)) {
    config_.shutdown_asked();
  }
  send_all(state_.received(link, std::move(message)));
}

void Scheduler::on_lost(LinkId link, const Error& of_link) {
  const auto worker = worker_on(state_.members(), link);
  const auto ending = worker ? config_.ending_of(*worker) : std::nullopt;
  const auto reason = ending ? Error(of_link.code(), "its process " + *ending) : of_link;
  evict(link, reason);
  observer_.lost(link, reason, clock_ns());
  send_all(state_.lost(link, reason));
}

// This comes before its peers hear of it, and reuse the buffers that it may write to.
void Scheduler::evict(LinkId link, const Error& reason) {
  const auto worker = worker_on(state_.members(), link);
  if (!worker) return;
  logging::warning("lost {} (pid {} on {}): {}", worker->info.name, worker->info.pid, worker->info.host, reason.what());
  config_.worker_evicted(*worker);
}

void Scheduler::tick() {
  using namespace std::chrono_literals;
  send_all(state_.tick(std::chrono::steady_clock::now()));
  if (state_.graphs().waits_for_time() && !early_tick_)
    early_tick_ = network_.after(25ms, [this] { early_tick_.reset(); });
  if (!observer_.wants_ticks() || observer_tick_) return;
  observer_tick_ = network_.after(std::chrono::milliseconds(Observer::tick_ns / 1'000'000), [this] {
    observer_tick_.reset();
    observer_.tick(clock_ns());
  });
}

// The timer is an event, so a tick follows it.
void Scheduler::keep_ticking() {
  using namespace std::chrono_literals;
  ticker_ = network_.after(std::clamp(config_.worker_timeout / 4, 1ms, 1000ms), [this] { keep_ticking(); });
}

void Scheduler::send_all(std::vector<Send> sends) {
  for (auto& [link, message] : sends) {
    network_.send(link, message);
    observer_.sent(link, message, clock_ns());
    message = {};  // or all the plans of a large graph would be in memory twice
  }
}

}  // namespace shoal
