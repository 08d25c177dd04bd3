#include "client/connection.hpp"

#include "cluster/cluster_file.hpp"

#include <shoal/client.hpp>

namespace shoal::detail {
namespace {

// A cluster that has restarted has a new address and token in its file.
std::shared_ptr<Session> open_session(const ClientOptions& options, const std::stop_token& stop) {
  if (options.timeout.count() < 1) fail(Errc::invalid_argument, "the timeout must be positive");
  return make_process_bound<Session>(find_contact(options.cluster_file, options.address, options.token),
                                     options.timeout, stop);
}

}  // namespace

Connection::Connection(const Contact& contact, std::chrono::milliseconds timeout, const std::stop_token& stop)
    : session_(make_process_bound<Session>(contact, timeout, stop)) {}

Connection::Connection(const ClientOptions& options, const std::stop_token& stop)
    : session_(open_session(options, stop)) {
  if (options.reconnect) reconnects_with_ = options;
}

Connection& Connection::of(const Client& client) { return of(client.connection_); }

Connection& Connection::of(const std::shared_ptr<Connection>& connection) {
  if (!connection) fail(Errc::invalid_argument, "this Client is an empty handle");
  if (is_inherited(connection)) refuse_inherited("Client");
  return *connection;
}

std::shared_ptr<Session> Connection::latest_session() {
  if (!reconnects_with_) return session_;
  const std::scoped_lock lock(mutex_);
  return session_;
}

bool Connection::must_reconnect() {
  if (!reconnects_with_) return false;
  const std::scoped_lock lock(mutex_);
  return !is_closed_ && session_->loss();
}

std::shared_ptr<Session> Connection::session(const std::stop_token& stop) {
  if (!reconnects_with_) return session_;
  std::unique_lock lock(mutex_);
  // Those who come during a try share its outcome.
  while (is_trying_) {
    if (!tried_.wait(lock, stop, [this] { return !is_trying_; })) fail(Errc::cancelled, "the call was cancelled");
    if (failure_ && failure_->code() != Errc::cancelled) throw Error(*failure_);
  }
  const auto old = session_;
  const auto loss = is_closed_ ? std::nullopt : old->loss();
  if (!loss) return old;

  is_trying_ = true;
  lock.unlock();
  std::shared_ptr<Session> next;
  std::optional<Error> failure;
  try {
    next = open_session(*reconnects_with_, stop);
    old->mailbox()->supersede(*loss);
    old->close();
  } catch (const std::exception&) {
    const auto error = current_error(Errc::unavailable);
    failure = make_error(error.code(), "{}, and cannot reconnect: {}", loss->what(), error.what());
  }
  lock.lock();
  is_trying_ = false;
  failure_ = failure;
  tried_.notify_all();
  if (failure) throw Error(*failure);
  if (is_closed_) next->close();
  return session_ = next;
}

void Connection::close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  const auto latest = session_;
  lock.unlock();
  latest->close();
}

}  // namespace shoal::detail
