#include "worker/worker.hpp"

#include "core/os/log.hpp"
#include "core/os/system.hpp"
#include "device/copy_streams.hpp"

#include <unistd.h>

#include <utility>

namespace shoal {
namespace {

WorkerInfo describe(const DeviceInfo& device, std::string address, const UcxSettings& settings) {
  return {.address = std::move(address),
          .host = host_name(),
          .pid = getpid(),
          .device = device.kind,
          .device_name = device.name,
          .gpu_uuid = device.uuid,
          .memory = {.device_total_bytes = device.total_bytes},
          .ucx_config = settings};
}

// A GPU wants large launches. A CPU gains nothing from them, and loses its cache, so its window of open work is
// too small to hide transfers and files by itself.
WorkerLimits limits_for(DeviceKind kind, std::int64_t memory_bytes) {
  const std::int64_t batch_bytes = kind == DeviceKind::cuda ? std::int64_t{4} << 30 : 8 << 20;
  const std::int64_t fetch_ahead_bytes = kind == DeviceKind::cuda ? 0 : 128 << 20;
  const std::int64_t file_ahead_bytes = kind == DeviceKind::cuda ? 0 : 1 << 30;
  return {.memory_bytes = memory_bytes,
          .batch_bytes = std::clamp<std::int64_t>(memory_bytes / 16, 1, batch_bytes),
          .fetch_ahead_bytes = std::min(memory_bytes / 16, fetch_ahead_bytes),
          .file_ahead_bytes = std::min(memory_bytes / 8, file_ahead_bytes)};
}

}  // namespace

Worker::Worker(Device& device, const WorkerConfig& config)
    : device_(device),
      config_(config),
      plugins_(config.loads_named_libraries),
      lanes_(device),
      spilled_(config.spill, lanes_.spill()),
      network_(config.transports, config.token,
               {.message = std::bind_front(&Worker::on_message, this),
                .lost = std::bind_front(&Worker::on_lost, this),
                .after_events = [this] { carry_out_actions(); },
                .has_work_in_flight = [this] { return state_.has_runs(); }},
               device.info().kind == DeviceKind::cuda ? open_copy_streams(device.info()) : nullptr),
      peers_(network_),
      state_(describe(device.info(), network_.listen(config.host, 0), network_.settings()),
             limits_for(device.info().kind, config.memory_limit_bytes)),
      tasks_(device, plugins_, values_, network_, peers_, recorder_, std::bind_front(&Worker::device_broke, this)) {}

void Worker::run(std::function<void()> joined) {
  joined_ = std::move(joined);
  scheduler_ = network_.connect(config_.scheduler_address);
  network_.send(scheduler_, msg::WorkerJoin{state_.info(), birth_of(getpid())});
  // Something that accepts the connection need not be a scheduler.
  const auto patience = network_.after(std::chrono::seconds(30), [this] {
    if (joined_) network_.close(scheduler_, {Errc::connection_lost, "no answer for 30 s"});
  });
  network_.run();
  if (failure_) throw Error(*failure_);
}

void Worker::retire() {
  network_.post([this] { network_.send(scheduler_, msg::Retire{}); });
}

void Worker::on_message(LinkId link, Message message) {
  link == scheduler_ ? from_scheduler(message) : from_peer(link, message);
}

void Worker::from_scheduler(Message& message) {
  dispatch<msg::SchedulerToWorker>(
      message, forwarding<WorkerState::FromScheduler>([&] { state_.from_scheduler(std::move(message)); }),
      [&](const msg::Tasks& assignments) { tasks_.from_scheduler(scheduler_, assignments); },
      [&](const msg::Welcome& greeting) { welcome(greeting); },
      [&](msg::PeerJoined& peer) { peers_.joined(std::move(peer)); },
      [&](const msg::PeerLeft& peer) { peer_left(peer); },
      [&](const msg::Cancel& cancel) { cancelled(cancel.request); },
      [&](const msg::Dismiss& dismissal) {
        if (dismissal.error) logging::warning("leaving, and its chunks are lost: {}", dismissal.error->what());
        network_.stop();
      },
      [&](const msg::Monitor& monitoring) {
        dispatch<monitor::SchedulerToWorker>(monitoring.body, [&](const monitor::Poll& poll) { answer(poll); });
      });
}

void Worker::from_peer(LinkId link, const Message& message) {
  if (const auto* request = tasks::as_value_fetch(message)) return tasks_.answer(link, *request);
  dispatch<msg::PeerToWorker>(
      message, forwarding<WorkerState::FromPeer>([&] { state_.from_peer(link, message); }),
      [&](const msg::Tasks& offer) { tasks_.from_peer(link, offer); },
      [&](const msg::Monitor& monitoring) {
        dispatch<monitor::PeerToWorker>(monitoring.body,
                                        [&](const monitor::Introduce& peer) { recorder_.introduced(link, peer.name); });
      });
}

// Most functions return before the timer, and moving their neighbours would only lose work.
void Worker::cancelled(RequestId request) {
  cancelled_[request] = network_.after(std::chrono::milliseconds(500), [this, request] {
    cancelled_.erase(request);
    state_.leave_blocked_lanes();
  });
}

void Worker::welcome(const msg::Welcome& greeting) {
  if (!joined_) return;
  state_.joined(greeting.name);
  recorder_.joined(greeting.name);
  set_this_worker(state_.info());
  const std::chrono::milliseconds timeout(greeting.timeout_ms);
  network_.ping_other_peers(timeout);
  // A scheduler is silent while it places a large graph.
  network_.ping_peer(scheduler_, std::max<std::chrono::milliseconds>(timeout, std::chrono::seconds(10)),
                     [this] { return config_.pings_scheduler; });
  std::exchange(joined_, {})();
}

void Worker::on_lost(LinkId link, const Error& reason) {
  peers_.link_lost(link);
  state_.link_lost(link);
  recorder_.link_lost(link);
  // A worker that has failed to join is destroyed, so losing the scheduler must leave no job behind.
  if (link != scheduler_) {
    return on_device(
        lanes_.memory(), [this, link](Device& device) { results_.sweep(device, link); }, [](const auto&) {});
  }
  if (joined_) failure_ = make_error(reason.code(), "cannot join {}: {}", config_.scheduler_address, reason.what());
  logging::info("the scheduler has gone: {}", reason.what());
  network_.stop();
}

void Worker::answer(monitor::Poll poll) {
  auto info = state_.info();
  complete(info);
  recorder_.add(tasks_.take_spans(poll.record));
  network_.send(scheduler_, msg::Monitor{.body = recorder_.answer(poll, info, state_.tasks_left())});
}

void Worker::complete(WorkerInfo& info) const {
  info.memory.spilled_host_bytes = spilled_.host_bytes();
  info.memory.spilled_disk_bytes = spilled_.disk_bytes();
  tasks_.add_to(info);
}

void Worker::carry_out_actions() {
  if (failure_) return;
  do {
    tasks_.advance(scheduler_);
    values_.take_change();
    for (auto& action : state_.advance()) std::visit([this](auto& chosen) { carry_out(chosen); }, action);
  } while (state_.has_more() || values_.take_change());
}

void Worker::carry_out(TellScheduler& report) {
  if (auto* answer = std::get_if<msg::Info>(&report.message)) complete(answer->workers.at(0));
  network_.send(scheduler_, report.message);
}

void Worker::carry_out(const Send& send) { network_.send(send.link, send.message); }

void Worker::carry_out(const CloseLinks& /*close*/) {
  network_.close_all_but(scheduler_, {Errc::connection_lost, "the worker is rearranging its memory"});
}

}  // namespace shoal
