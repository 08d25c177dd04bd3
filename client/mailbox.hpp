#pragma once

#include <functional>
#include <mutex>

namespace shoal {

class Network;

namespace detail {
class Session;
}

// The way onto a session's thread for whatever may outlive the session.
class Mailbox {
 public:
  using Letter = std::function<void(detail::Session&)>;

  Mailbox(Network& network, detail::Session& session) : network_(&network), session_(session) {}

  // False once it has been closed. Otherwise the letter will be read, before the last one.
  bool post(Letter letter, bool last = false);

 private:
  std::mutex mutex_;
  Network* network_;
  detail::Session& session_;
};

}  // namespace shoal
