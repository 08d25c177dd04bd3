#include "client/progress_display.hpp"

#include "client/session.hpp"

#include <algorithm>
#include <cstdio>

namespace shoal {

ProgressDisplay::ProgressDisplay(detail::Session& session, RequestId request, const Graph& graph)
    : session_(session),
      request_(request),
      tasks_(std::ranges::count(graph.nodes, Source::task, &Node::source)),
      bar_("shoal", "tasks", terminal_columns(), clock_ns()) {
  ask_later();
}

void ProgressDisplay::update(watch::Progress progress) {
  tasks_ = progress.total;
  std::fputs(bar_.update(progress.done, progress.total, clock_ns()).c_str(), stderr);
}

void ProgressDisplay::end(bool succeeded) {
  timer_.reset();
  std::fputs((succeeded ? bar_.finish(tasks_, clock_ns()) : bar_.abandon()).c_str(), stderr);
}

void ProgressDisplay::ask_later() {
  timer_ = session_.network().after(std::chrono::milliseconds(200), [this] {
    session_.tell_scheduler(msg::Watch{request_, watch::AskProgress{}});
    ask_later();
  });
}

}  // namespace shoal
