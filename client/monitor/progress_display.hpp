#pragma once

#include "client/monitor/progress_bar.hpp"
#include "comm/protocol/monitor_messages.hpp"
#include "core/os/awaited.hpp"

#include <memory>

namespace shoal {

namespace detail {
class Session;
}

// Keeps asking how far a request's graph has come, and shows it on stderr, or puts it in `counts` if there are any. It
// lives on the session's thread.
class ProgressDisplay {
 public:
  ProgressDisplay(detail::Session& session, RequestId request, const Graph& graph,
                  std::shared_ptr<Supervisor::Progress> counts);

  void update(monitor::Progress progress);
  void end(bool succeeded);

 private:
  void ask_later();

  detail::Session& session_;
  RequestId request_;
  std::int64_t tasks_;
  std::shared_ptr<Supervisor::Progress> counts_;
  ProgressBar bar_;
  std::shared_ptr<void> timer_;
};

}  // namespace shoal
