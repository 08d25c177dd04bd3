#pragma once

#include <functional>

namespace shoal::cli {

// Calls `react` on a thread of its own for each SIGTERM, SIGINT and SIGHUP. Call it before any other thread starts,
// so that all of them leave these signals to that one.
void on_stop_signal(std::function<void()> react);
// Whether one has come that that thread has not yet seen.
bool is_stop_signal_pending();

}  // namespace shoal::cli
