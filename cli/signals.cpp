#include "cli/signals.hpp"

#include <csignal>
#include <thread>

namespace shoal::cli {

void on_stop_signal(std::function<void()> react) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  // Under nohup it stays ignored.
  if (struct sigaction hangup{}; sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
    sigaddset(&signals, SIGHUP);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A closed stdout must not end the process before it has cleaned up.
  std::signal(SIGPIPE, SIG_IGN);
  std::thread([signals, react = std::move(react)] {
    for (int number = 0; sigwait(&signals, &number) == 0;) react();
  }).detach();
}

bool is_stop_signal_pending() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGINT) == 1;
}

}  // namespace shoal::cli
