#include "client/monitor/progress_display.hpp"

#include "client/session.hpp"

#include <algorithm>

namespace shoal {

ProgressDisplay::ProgressDisplay(detail::Session& session, RequestId request, const Graph& graph)
    : session_(session),
      request_(request),
      tasks_(std::ranges::count(graph.nodes(), Source::task, &Node::source)),
      bar_("shoal", "tasks", terminal_columns(), clock_ns()) {
  ask_later();
}

void ProgressDisplay::update(monitor::Progress progress) {
  tasks_ = progress.total;
  print_progress(bar_.update(progress.done, progress.total, clock_ns()));
}

void ProgressDisplay::end(bool succeeded) {
  timer_.reset();
  print_progress(succeeded ? bar_.finish(tasks_, clock_ns()) : bar_.abandon());
}

void ProgressDisplay::ask_later() {
  timer_ = session_.network().after(std::chrono::milliseconds(200), [this] {
    session_.tell_scheduler(msg::Monitor{request_, monitor::AskProgress{}});
    ask_later();
  });
}

}  // namespace shoal
