#pragma once

#include "core/os/fork.hpp"

#include <shoal/error.hpp>

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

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

  // False once it has been closed, and in a forked child. Otherwise the letter will be read, before the last one.
  bool post(Letter letter, bool last = false);

  bool is_inherited() const { return !home_.is_here(); }

  // Its client has a new session, because this one was lost for that cause. Only once.
  void supersede(const Error& cause);
  // Throws Errc::data_lost after that. `what` is, say, "a persisted array".
  void require_current(std::string_view what) const;

 private:
  HomeProcess home_;
  std::mutex mutex_;
  Network* network_;
  detail::Session& session_;
  std::optional<Error> superseded_for_;
  std::atomic<bool> is_superseded_ = false;
};

}  // namespace shoal
