// Making, ending and releasing futures.
#include "client/futures/futures.hpp"

#include "client/session.hpp"

#include <utility>

namespace shoal::detail {

FutureState::~FutureState() { owner->forget(*this); }

Futures::Futures(Session& session) : session_(&session), mailbox_(session.mailbox()) {}

Futures::Futures()
    : broken_(std::make_shared<const Error>(Errc::invalid_argument, "this Future is an argument, and has no client")) {}

Futures::Change::~Change() {
  auto answers = std::exchange(futures_.answers_, {});
  const bool has_work = !futures_.orders_.empty() || !futures_.to_fetch_.empty();
  const bool wake = has_work && !std::exchange(futures_.flush_posted_, true);
  const auto round = futures_.round_;
  lock_.unlock();
  if (wake) futures_.mailbox_->post([round](Session& session) { session.futures()->flush(round); });
  for (auto& [handler, watch, error, outcome] : answers) {
    watch.reset();
    handler->complete(error ? std::make_exception_ptr(*error) : nullptr, std::move(outcome));
  }
}

std::vector<Ticket> Futures::submit(const tasks::Kind& kind, std::span<PackedTask> tasks, Upload upload,
                                    const Escort& escort) {
  std::vector<Ticket> tickets;
  tickets.reserve(tasks.size());
  for (const auto& task : tasks) {
    for (const auto& input : task.inputs) require_own(input);
    if (kind.mode != tasks::Mode::keep) tickets.push_back(make_process_bound<FutureState>(shared_from_this()));
  }

  const Change change(*this);
  if (broken_) {
    for (const auto& future : tickets) end(*future, broken_);
    return tickets;
  }
  const std::string_view name = kind.mode == tasks::Mode::lend ? std::string_view("a chunk of an array")
                                                               : *names_.insert(kind.function.name).first;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    auto& orders = outbox(tasks[i].arguments.size());
    if (orders.kinds.empty() || (i == 0 && orders.kinds.back() != kind)) orders.kinds.push_back(kind);
    auto& order = orders.tasks.emplace_back(next_id_++, static_cast<std::uint32_t>(orders.kinds.size() - 1),
                                            std::move(tasks[i].arguments));
    for (const auto& input : tasks[i].inputs) order.inputs.push_back(input->id);
    order.upload_bytes = upload.value ? upload.body().size() : 0;
    if (tickets.empty()) continue;
    auto& future = *tickets[i];
    future.id = order.task;
    future.name = name;
    future.upload = std::exchange(upload, {});
    futures_.emplace(future.id, &future);
  }
  if (escort) send_with(escort);
  return tickets;
}

void Futures::send_with(const Escort& escort) {
  ++round_;
  flush_posted_ = false;
  mailbox_->post([escort, orders = std::exchange(orders_, {})](Session& session) {
    escort(session, [&] {
      for (const auto& batch : orders) session.tell_scheduler(tasks::encode(batch));
    });
  });
}

// The session lasts at least until it has broken off, which takes the mutex.
Futures::ImportAddress Futures::address_import() {
  const std::scoped_lock lock(mutex_);
  if (broken_) throw Error(*broken_);
  return {mailbox_, session_->cluster(), session_->next_request()};
}

void Futures::cancel(FutureState& future) {
  const Change change(*this);
  if (!future.pending()) return;
  outbox().cancels.push_back(future.id);
  end(future, std::make_shared<const Error>(make_error(Errc::cancelled, "{} was cancelled", future.name)));
}

void Futures::forget(FutureState& future) {
  const Change change(*this);
  drop_upload(future);
  if (futures_.erase(future.id) > 0) outbox().releases.push_back(future.id);
}

bool Futures::pending(const FutureState& future) {
  const std::scoped_lock lock(mutex_);
  return future.pending();
}

std::vector<std::string> Futures::worker_names() {
  const std::scoped_lock lock(mutex_);
  if (broken_) throw Error(*broken_);
  std::vector<std::string> names;
  names.reserve(workers_.size());
  for (const auto& [id, name] : workers_) names.push_back(name);
  return names;
}

void Futures::require_own(const Ticket& future) const {
  if (!future) fail(Errc::invalid_argument, "this Future is an empty handle");
  if (future->owner.get() == this) return;
  if (is_inherited(future)) refuse_inherited("Future");
  if (const auto& mailbox = future->owner->mailbox_) mailbox->require_current("a future");
  fail(Errc::invalid_argument, "this Future belongs to another client");
}

FutureState* Futures::find(tasks::TaskId id) {
  const auto found = futures_.find(id);
  return found != futures_.end() ? found->second : nullptr;
}

tasks::Orders& Futures::outbox(std::size_t size_bytes) {
  if (orders_.empty() || orders_.back().tasks.size() + orders_.back().releases.size() >= tasks::batch_rows ||
      last_orders_bytes_ >= tasks::batch_bytes) {
    orders_.emplace_back();
    last_orders_bytes_ = 0;
  }
  last_orders_bytes_ += size_bytes;
  return orders_.back();
}

void Futures::end(FutureState& future, std::shared_ptr<const Error> error) {
  if (future.pending()) future.ended_as = ++ends_;
  future.error = std::move(error);
  drop_upload(future);
  notify(future);
}

void Futures::drop_upload(FutureState& future) {
  if (std::exchange(future.upload, {}).value) uploads_.erase(future.value.stored_as);
}

}  // namespace shoal::detail
