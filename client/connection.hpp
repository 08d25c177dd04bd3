#pragma once

#include "client/session.hpp"

#include <shoal/client_options.hpp>

namespace shoal::detail {

// What the copies of a Client share: its session, and the successors of that if it reconnects.
class Connection {
 public:
  Connection(const Contact& contact, std::chrono::milliseconds timeout, const std::stop_token& stop);
  Connection(const ClientOptions& options, const std::stop_token& stop);

  // These throw for an empty Client, or one that a forked child has inherited.
  static Connection& of(const Client& client);
  static Connection& of(const std::shared_ptr<Connection>& connection);

  // If the scheduler has been lost and the client is to reconnect, this waits for one try, and throws if that fails.
  std::shared_ptr<Session> session(const std::stop_token& stop = {},
                                   std::optional<std::chrono::milliseconds> timeout = {});
  // Even if it has been lost.
  std::shared_ptr<Session> latest_session();
  bool must_reconnect();
  void close();

 private:
  void try_to_reconnect(const std::stop_token& stop, Session& old, const Error& loss);

  std::optional<ClientOptions> reconnects_with_;
  std::mutex mutex_;
  std::condition_variable_any tried_;
  std::shared_ptr<Session> session_;
  bool is_closed_ = false;
  bool is_trying_ = false;
  std::uint64_t ended_tries_ = 0;
  std::optional<Error> failure_;  // of the last try
  std::jthread trying_;           // so that each caller can give up by itself
};

}  // namespace shoal::detail
