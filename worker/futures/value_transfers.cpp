#include "worker/futures/value_transfers.hpp"

#include "core/os/log.hpp"
#include "functions/this_worker.hpp"
#include "worker/monitor/recorder.hpp"

namespace shoal::tasks {
namespace {

constexpr std::int64_t max_bytes_in_flight = 64 << 20;

}  // namespace

void ValueTransfers::Turnstile::enter(std::int64_t size_bytes, std::function<void()> start) {
  waiting_.emplace_back(size_bytes, std::move(start));
  let_through();
}

void ValueTransfers::Turnstile::leave(std::int64_t size_bytes) {
  bytes_in_flight_ -= size_bytes;
  let_through();
}

void ValueTransfers::Turnstile::let_through() {
  if (std::exchange(is_letting_through_, true)) return;
  while (!waiting_.empty() && bytes_in_flight_ < max_bytes_in_flight) {
    const auto [size_bytes, start] = std::move(waiting_.front());
    waiting_.pop_front();
    bytes_in_flight_ += size_bytes;
    start();
  }
  is_letting_through_ = false;
}

ValueTransfers::ValueTransfers(DeviceKind device, ValueMemory& memory, Network& network, Peers& peers,
                               Recorder& recorder, Fetched fetched)
    : on_gpu_(device == DeviceKind::cuda),
      memory_(memory),
      network_(network),
      peers_(peers),
      recorder_(recorder),
      fetched_(std::move(fetched)) {}

void ValueTransfers::send(LinkId link, const msg::Fetch& request, const SharedBody& body) {
  if (!body) return network_.send(link, msg::Missing{request.transfer});
  auto [loan, copy] = memory_.view(body, 0);
  if (loan) {
    if (on_gpu_ && !is_host(request.destination)) memory_.share(*loan);
    return send_bytes(link, request, loan->bytes, on_gpu_, [loan] {});
  }
  if (const auto in_host = SpillStore::find_in_host(copy))
    return send_bytes(link, request, in_host->bytes, false, [copy] {});
  const auto leave = [this, size_bytes = body->size_bytes] { spilled_sends_.leave(size_bytes); };
  spilled_sends_.enter(body->size_bytes, [=, this] {
    memory_.read_spilled(copy, [=, this](const std::optional<SpillStore::InHost>& read) {
      if (read) return send_bytes(link, request, read->bytes, false, [read, leave] { leave(); });
      network_.send(link, msg::Missing{request.transfer});
      leave();
    });
  });
}

void ValueTransfers::send_bytes(LinkId link, const msg::Fetch& request, std::span<const std::byte> bytes, bool from_gpu,
                                std::function<void()> ended) {
  const auto counted_bytes = is_client(request.destination) ? 0 : std::ssize(bytes);
  network_.send_chunk(
      link, request.transfer, bytes, {from_gpu, !is_host(request.destination)},
      recorder_.sending(link, std::ssize(bytes), [=, this, ended = std::move(ended)](TransferOutcome outcome) {
        if (outcome == TransferOutcome::done) bytes_sent_ += counted_bytes;
        ended();
      }));
}

void ValueTransfers::fetch(const Fetch& fetch) {
  const auto size_bytes = static_cast<std::int64_t>(fetch.size_bytes);
  fetches_.enter(size_bytes, [=, this] {
    if (!memory_.prefers_device(size_bytes, fetch.belongs_on_device)) return fetch_to_host(fetch);
    memory_.ask(
        memory_.blank(size_bytes), 0, Loans::Patience::for_spills, [=, this](const ValueMemory::Granted& granted) {
          const auto& loan = granted.loan;
          if (!loan) return fetch_to_host(fetch);
          if (on_gpu_) memory_.share(*loan);
          receive(fetch, loan->bytes, on_gpu_, loan, [this, fetch, body = loan->body] { end_fetch(fetch, body); });
        });
  });
}

void ValueTransfers::fetch_to_host(const Fetch& fetch) {
  const auto size_bytes = static_cast<std::int64_t>(fetch.size_bytes);
  const auto give_up = [=, this](const Error& error) {
    const auto cause = make_error(error.code(), "{} has no memory for a value: {}", this_worker_name(), error.what());
    logging::warning("{}", cause.what());
    end_fetch(fetch, nullptr, cause);
  };
  HostMemory memory;
  try {
    memory = allocate_host(size_bytes);
  } catch (const Error& error) {
    return give_up(error);
  }
  receive(fetch, {memory.get(), fetch.size_bytes}, false, memory, [=, this] {
    memory_.store_spilled(memory, size_bytes, [=, this](const ValueMemory::Stored& stored) {
      const auto* body = std::get_if<SharedBody>(&stored);
      body != nullptr ? end_fetch(fetch, *body) : give_up(std::get<Error>(stored));
    });
  });
}

void ValueTransfers::receive(const Fetch& fetch, Bytes into, bool on_gpu, std::shared_ptr<const void> owner,
                             std::function<void()> arrived) {
  const auto* worker = std::get_if<WorkerId>(&fetch.holder);
  const auto link = worker != nullptr ? peers_.link_to(*worker) : std::get<LinkId>(fetch.holder);
  if (worker != nullptr) recorder_.introduce(link);
  const auto destination = on_gpu ? msg::Destination::gpu_worker : msg::Destination::cpu_worker;
  network_.fetch(link, {fetch.value, value_item, next_transfer_++, destination}, into,
                 [=, this, owner = std::move(owner), arrived = std::move(arrived)](TransferOutcome outcome) {
                   network_.hold_back(owner, outcome);
                   if (outcome != TransferOutcome::done) return end_fetch(fetch, nullptr, network_.refusal(link));
                   if (std::holds_alternative<WorkerId>(fetch.holder)) bytes_received_ += std::ssize(into);
                   arrived();
                 });
}

void ValueTransfers::end_fetch(const Fetch& fetch, const SharedBody& body, const std::optional<Error>& own_cause) {
  fetched_(fetch, body, own_cause);
  fetches_.leave(static_cast<std::int64_t>(fetch.size_bytes));
}

void ValueTransfers::add_to(WorkerInfo& info) const {
  info.bytes_sent_to_workers += bytes_sent_;
  info.bytes_received_from_workers += bytes_received_;
}

}  // namespace shoal::tasks
