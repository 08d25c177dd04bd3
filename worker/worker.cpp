#include "worker/worker.hpp"

#include "core/byte_size.hpp"
#include "core/log.hpp"
#include "core/system.hpp"
#include "worker/batch_runner.hpp"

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

// A GPU wants large launches. A CPU gains nothing from them, and loses its cache.
WorkerLimits limits_for(DeviceKind kind, std::int64_t memory_bytes) {
  const std::int64_t batch_bytes = kind == DeviceKind::cuda ? std::int64_t{2} << 30 : 8 << 20;
  return {memory_bytes, std::clamp<std::int64_t>(memory_bytes / 16, 1, batch_bytes)};
}

}  // namespace

Worker::Worker(Device& device, const WorkerConfig& config)
    : device_(device),
      scheduler_address_(config.scheduler_address),
      network_(config.ucx, config.token,
               {.message = std::bind_front(&Worker::on_message, this),
                .lost = std::bind_front(&Worker::on_lost, this),
                .after_events = [this] { carry_out_actions(); }}),
      peers_(network_),
      state_(describe(device.info(), network_.listen(config.host, 0), network_.settings()),
             limits_for(device.info().kind, config.memory_limit_bytes)),
      plugins_(config.loads_named_libraries),
      device_thread_(device),
      tasks_(device, network_, peers_, std::bind_front(&Worker::device_broke, this)) {}

void Worker::run(std::function<void()> joined) {
  joined_ = std::move(joined);
  scheduler_ = network_.connect(scheduler_address_);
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
  if (tasks_.received(link, link == scheduler_, message)) return;
  if (link != scheduler_) return state_.from_peer(link, message);
  if (auto* peer = std::get_if<msg::PeerJoined>(&message)) return peers_.joined(std::move(*peer));
  if (const auto* peer = std::get_if<msg::PeerLeft>(&message)) return peers_.left(peer->worker);
  if (const auto* dismissal = std::get_if<msg::Dismiss>(&message)) {
    if (dismissal->error) logging::warning("leaving, and its chunks are lost: {}", dismissal->error->what());
    return network_.stop();
  }
  const bool welcomed = std::holds_alternative<msg::Welcome>(message) && joined_;
  state_.from_scheduler(std::move(message));
  if (!welcomed) return;
  set_this_worker(state_.info());
  std::exchange(joined_, {})();
}

void Worker::on_lost(LinkId link, const Error& reason) {
  peers_.link_lost(link);
  state_.link_lost(link);
  if (link != scheduler_) return;
  if (joined_) failure_ = make_error(reason.code(), "cannot join {}: {}", scheduler_address_, reason.what());
  logging::info("the scheduler has gone: {}", reason.what());
  network_.stop();
}

void Worker::carry_out_actions() {
  for (auto& action : state_.advance()) std::visit([this](auto& chosen) { carry_out(chosen); }, action);
  tasks_.advance(scheduler_);
}

void Worker::carry_out(Report& report) {
  if (auto* info = std::get_if<msg::Info>(&report.message)) tasks_.add_to(info->workers.at(0));
  network_.send(scheduler_, report.message);
}

void Worker::carry_out(const Send& send) { network_.send(send.link, send.message); }

void Worker::carry_out(const AddSlab& slab) {
  const auto start = std::make_shared<std::byte*>();
  on_device([=](Device& device) { *start = device.allocate_slab(slab.size_bytes); },
            [=, this](const auto& error) {
              if (error) logging::warning("{}", error->what());
              state_.slab_added(*start, slab.size_bytes);
            });
}

void Worker::carry_out(const FreeSlab& slab) {
  on_device([=](Device& device) { device.free_slab(slab.start); }, [](const auto&) {});
}

void Worker::carry_out(Batch& batch) {
  const auto scratch = std::make_shared<std::vector<std::byte*>>();
  auto run = [this, scratch, batch = std::move(batch)](Device& device) {
    const auto allocate = [&](std::int64_t size_bytes) {
      auto* start = device.allocate_slab(size_bytes);
      if (start == nullptr) fail(Errc::out_of_memory, "no room for {} of scratch", format_bytes(size_bytes));
      return Bytes(scratch->emplace_back(start), static_cast<std::size_t>(size_bytes));
    };
    run_batch(device, batch, {&plugins_, allocate});
  };
  on_device(std::move(run), [this, scratch](const auto& error) {
    for (auto* start : *scratch) carry_out(FreeSlab{start});
    state_.batch_ended(error);
  });
}

void Worker::carry_out(const SendChunk& send) {
  const bool on_gpu = device_.info().kind == DeviceKind::cuda;
  if (!on_gpu || !send.to_host) {
    const auto route = on_gpu || send.to_host ? Route::direct : Route::host_to_gpu;
    return network_.send_chunk(send.link, send.asked_as, send.chunk, route, ends(send.transfer));
  }

  const auto staging = std::make_shared<HostMemory>();
  const auto download = [=](Device& device) {
    *staging = device.allocate_staging(std::ssize(send.chunk));
    device.copy(staging->get(), send.chunk.data(), std::ssize(send.chunk));
  };
  on_device(download, [=, this](const auto& error) {
    if (error) {
      network_.send(send.link, msg::Missing{send.asked_as});
      return state_.transfer_failed(send.transfer, *error);
    }
    network_.send_chunk(send.link, send.asked_as, {staging->get(), send.chunk.size()}, Route::direct,
                        [staging, done = ends(send.transfer)](TransferOutcome outcome) { done(outcome); });
  });
}

void Worker::carry_out(const FetchChunk& fetch) {
  const auto* worker = std::get_if<WorkerId>(&fetch.holder);
  const auto link = worker != nullptr ? peers_.link_to(*worker) : std::get<LinkId>(fetch.holder);
  network_.fetch(link, fetch.request, fetch.into, ends(fetch.request.transfer));
}

void Worker::on_device(DeviceThread::Job job, std::function<void(const std::optional<Error>&)> done) {
  device_thread_.submit(std::move(job), [this, done = std::move(done)](std::optional<Error> error) mutable {
    network_.post([this, done = std::move(done), error = std::move(error)] {
      done(error);
      if (error && device_.broken()) device_broke(*error);
    });
  });
}

void Worker::device_broke(const Error& error) {
  failure_ = make_error(Errc::task_failed, "the GPU can no longer be used: {}", error.what());
  network_.stop();
}

TransferDone Worker::ends(TransferId transfer) {
  return [this, transfer](TransferOutcome outcome) { state_.transfer_ended(transfer, outcome); };
}

}  // namespace shoal
