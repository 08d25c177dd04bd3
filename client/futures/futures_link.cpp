// The futures' side of the session's thread: results, and the transfers of values.
#include "client/futures/futures.hpp"
#include "client/session.hpp"
#include "comm/protocol/dispatch.hpp"
#include "core/os/host_memory.hpp"

#include <utility>

namespace shoal::detail {

using Status = tasks::Result::Status;

std::shared_ptr<Futures> make_futures(Session& session) { return std::make_shared<Futures>(session); }
bool deliver(Futures& futures, LinkId link, bool from_scheduler, const Message& message) {
  return futures.receive(link, from_scheduler, message);
}
void worker_cut_off(Futures& futures, WorkerId worker) { futures.worker_cut_off(worker); }
void break_off(Futures& futures, const Error& reason) { futures.break_off(reason); }

bool Futures::receive(LinkId link, bool from_scheduler, const Message& message) {
  if (const auto* request = tasks::as_value_fetch(message)) {
    send_upload(link, *request);
    return true;
  }
  if (!from_scheduler) return false;
  if (const auto* encoded = std::get_if<msg::Tasks>(&message)) {
    try {
      dispatch<tasks::SchedulerToClient>(tasks::decode(*encoded), [this](tasks::Results& batch) {
        const Change change(*this);
        for (auto& result : batch.results) take(std::move(result));
      });
    } catch (const std::exception&) {
      session_->network().close(link, current_error(Errc::invalid_argument));
    }
    return true;
  }
  const std::scoped_lock lock(mutex_);
  if (const auto* welcome = std::get_if<msg::Welcome>(&message)) next_id_ = welcome->first_request;
  if (const auto* peer = std::get_if<msg::PeerJoined>(&message)) workers_[peer->worker] = peer->name;
  if (const auto* peer = std::get_if<msg::PeerLeft>(&message)) workers_.erase(peer->worker);
  return false;
}

void Futures::take(tasks::Result result) {
  auto* future = find(result.task);
  // Only a value on a worker can still move or be lost.
  if (future == nullptr || future->error || (!future->pending() && future->value.stored_as == 0)) return;
  if (result.status == Status::failed)
    return end(*future, std::make_shared<const Error>(result.code, result.value.bytes));
  if (result.status != Status::upload) {
    drop_upload(*future);
    future->value = std::move(result.value);
    future->skipped = result.status == Status::skipped;
    future->mislaid = false;
    return end(*future);
  }
  if (!future->upload.value) return;
  uploads_.erase(future->value.stored_as);
  const auto& place = future->value = std::move(result.value);
  uploads_[place.stored_as] = future;
  const auto link = session_->peers().link_to(place.holder);
  if (link == 0) return outbox().misses.push_back({place.stored_as, place.holder});
  session_->network().send(link, tasks::encode(tasks::Offer{place.stored_as, future->upload.body().size()}));
}

void Futures::send_upload(LinkId link, const msg::Fetch& request) {
  std::unique_lock lock(mutex_);
  const auto found = uploads_.find(request.run);
  const auto upload = found != uploads_.end() ? found->second->upload : Upload();
  lock.unlock();
  if (!upload.value) return session_->network().send(link, msg::Missing{request.transfer});
  session_->network().send_chunk(link, request.transfer, upload.body(), Route{.to_gpu = !is_host(request.destination)},
                                 [upload](TransferOutcome) {});
}

void Futures::worker_cut_off(WorkerId worker) {
  const Change change(*this);
  for (const auto& [value, future] : uploads_) {
    if (future->value.holder == worker) outbox().misses.push_back({value, worker});
  }
}

void Futures::break_off(const Error& reason) {
  const Change change(*this);
  bar_timer_.reset();
  if (broken_) return;
  broken_ = std::make_shared<const Error>(reason);
  for (const auto& [id, future] : std::exchange(futures_, {})) {
    if (future->pending() || (!future->error && future->value.stored_as != 0)) end(*future, broken_);
  }
}

void Futures::flush(std::uint64_t round) {
  std::unique_lock lock(mutex_);
  if (round != round_) return;
  flush_posted_ = false;
  auto orders = std::exchange(orders_, {});
  std::vector<std::pair<tasks::TaskId, tasks::Value>> fetches;
  for (const auto id : std::exchange(to_fetch_, {})) {
    auto* future = find(id);
    if (future == nullptr) continue;
    future->fetching = !future->error && future->value.stored_as != 0;
    if (future->fetching) fetches.emplace_back(id, future->value);
  }
  lock.unlock();
  for (auto& batch : orders) session_->tell_scheduler(tasks::encode(std::move(batch)));
  for (const auto& [id, place] : fetches) fetch(id, place);
}

void Futures::fetch(tasks::TaskId id, const tasks::Value& place) {
  std::shared_ptr<std::string> bytes;
  try {
    bytes = allocate_string(place.bytes.size() + place.size_bytes);
    place.bytes.copy(bytes->data(), place.bytes.size());
  } catch (const Error& error) {
    return cannot_fetch(id, make_error(error.code(), "the client has no memory for a value: {}", error.what()));
  }
  const auto link = session_->peers().link_to(place.holder);
  session_->network().fetch(link, {place.stored_as, tasks::value_item, next_transfer_++, msg::Destination::client_host},
                            std::as_writable_bytes(std::span(*bytes)).subspan(place.bytes.size()),
                            [self = shared_from_this(), id, link, place, bytes](TransferOutcome outcome) {
                              self->session_->network().hold_back(bytes, outcome);
                              if (const auto refusal = self->session_->network().refusal(link);
                                  refusal && outcome != TransferOutcome::done) {
                                return self->cannot_fetch(id, *refusal);
                              }
                              self->fetched(id, place, outcome == TransferOutcome::done ? bytes : nullptr);
                            });
}

void Futures::cannot_fetch(tasks::TaskId id, const Error& cause) {
  const Change change(*this);
  auto* future = find(id);
  if (future == nullptr) return;
  future->fetching = false;
  for (const auto& [watch, index] : future->listeners) {
    if (watch->goal == Goal::values && !watch->error) watch->error = std::make_shared<const Error>(cause);
  }
  notify(*future);
}

void Futures::fetched(tasks::TaskId id, const tasks::Value& place, const SharedBytes& bytes) {
  const Change change(*this);
  auto* future = find(id);
  if (future == nullptr) return;
  future->fetching = false;
  if (!bytes && future->value.stored_as == place.stored_as && future->value.holder == place.holder) {
    future->mislaid = true;
    outbox().misses.push_back({place.stored_as, place.holder});
  }
  notify(*future, bytes);
}

}  // namespace shoal::detail
