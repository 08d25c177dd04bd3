// The progress bars of those who wait for futures.
#include "client/futures/futures.hpp"
#include "client/session.hpp"

namespace shoal::detail {

void Futures::show_progress(Watch& watch) {
  {
    const std::scoped_lock lock(mutex_);
    watch.bar.emplace("shoal", "tasks", terminal_columns(), clock_ns());
    shown_.insert(&watch);
  }
  if (mailbox_) mailbox_->post([](Session& session) { session.futures()->draw_bars(); });
}

void Futures::draw_bars() {
  const std::scoped_lock lock(mutex_);
  for (auto* watch : shown_) {
    const auto total = std::ssize(watch->outcome.futures);
    print_progress(watch->bar->update(total - static_cast<std::int64_t>(watch->remaining), total, clock_ns()));
  }
  const bool goes_on = !shown_.empty() && !broken_;
  bar_timer_ = goes_on ? session_->network().after(std::chrono::milliseconds(100), [this] { draw_bars(); }) : nullptr;
}

void Futures::end_bar(Watch& watch, bool succeeded) {
  if (shown_.erase(&watch) == 0) return;
  print_progress(succeeded ? watch.bar->finish(std::ssize(watch.outcome.futures), clock_ns()) : watch.bar->abandon());
}

}  // namespace shoal::detail
