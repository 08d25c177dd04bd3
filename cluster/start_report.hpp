#pragma once

#include "cluster/process.hpp"

#include <shoal/error.hpp>

#include <functional>
#include <stop_token>

// How a child tells its parent that it is ready, or why it is not: one report on a socket.
namespace shoal {

// In the child. Reports when `body` calls its argument, or else what `body` throws, and then exits.
void run_reporting(const std::function<void(const std::function<void()>& ready)>& body);

struct StartingProcess {
  Process process;
  Descriptor status;
};

// Fills in `options.status`.
StartingProcess spawn_reporting(SpawnOptions options);

// Throws the child's error, or one about `what` if it ends or the deadline passes without a report.
void await_start(const StartingProcess& child, const char* what, std::chrono::steady_clock::time_point deadline,
                 const std::stop_token& stop = {});

}  // namespace shoal
