#include "client/connection.hpp"

#include "cluster/cluster_file.hpp"
#include "core/os/process_limits.hpp"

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

std::shared_ptr<Session> Connection::session(const std::stop_token& stop,
                                             std::optional<std::chrono::milliseconds> timeout) {
  if (!reconnects_with_) return session_;
  std::unique_lock lock(mutex_);
  const auto loss = is_closed_ ? std::nullopt : session_->loss();
  if (!loss) return session_;
  // Those who come during a try share its outcome.
  if (!is_trying_) {
    starting_threads(0, [&] {
      trying_ = std::jthread(
          [this, old = session_, loss](const std::stop_token& closing) { try_to_reconnect(closing, *old, *loss); });
    });
    is_trying_ = true;
  }
  const auto has_ended = [this, before = ended_tries_] { return ended_tries_ > before; };
  if (timeout && *timeout < reconnects_with_->timeout) {
    if (!tried_.wait_for(lock, stop, *timeout, has_ended) && !stop.stop_requested())
      fail(Errc::cancelled, "timed out after {} ms: the client {}, and is reconnecting", timeout->count(),
           loss->what());
  }
  if (!tried_.wait(lock, stop, has_ended)) fail(Errc::cancelled, "the call was cancelled");
  if (failure_ && !is_closed_) throw Error(*failure_);
  return session_;
}

void Connection::try_to_reconnect(const std::stop_token& stop, Session& old, const Error& loss) {
  std::shared_ptr<Session> next;
  std::optional<Error> failure;
  try {
    next = open_session(*reconnects_with_, stop);
    old.close();
    old.supersede(loss);
  } catch (const std::exception&) {
    const auto error = current_error(Errc::unavailable);
    failure = make_error(error.code(), "{}, and cannot reconnect: {}", loss.what(), error.what());
  }
  const std::scoped_lock lock(mutex_);
  if (next && !is_closed_) session_ = std::move(next);
  is_trying_ = false;
  ++ended_tries_;
  failure_ = failure;
  tried_.notify_all();
}

void Connection::close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  trying_.request_stop();
  const auto latest = session_;
  lock.unlock();
  latest->close();
}

}  // namespace shoal::detail
