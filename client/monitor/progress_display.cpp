#include "client/monitor/progress_display.hpp"

#include "client/session.hpp"

#include <algorithm>

namespace shoal {

ProgressDisplay::ProgressDisplay(detail::Session& session, RequestId request, const Graph& graph,
                                 std::shared_ptr<Supervisor::Progress> counts)
    : session_(session),
      request_(request),
      tasks_(std::ranges::count(graph.nodes(), Source::task, &Node::source)),
      counts_(std::move(counts)),
      bar_("shoal", "tasks", terminal_columns(), clock_ns()) {
  if (counts_) update({.done = 0, .total = tasks_});
  ask_later();
}

void ProgressDisplay::update(monitor::Progress progress) {
  tasks_ = progress.total;
  if (!counts_) return print_progress(bar_.update(progress.done, progress.total, clock_ns()));
  counts_->total = progress.total;
  counts_->done = progress.done;
}

void ProgressDisplay::end(bool succeeded) {
  timer_.reset();
  if (!counts_) return print_progress(succeeded ? bar_.finish(tasks_, clock_ns()) : bar_.abandon());
  if (succeeded) counts_->done = tasks_;
}

void ProgressDisplay::ask_later() {
  timer_ = session_.network().after(std::chrono::milliseconds(200), [this] {
    session_.tell_scheduler(msg::Monitor{request_, monitor::AskProgress{}});
    ask_later();
  });
}

}  // namespace shoal
