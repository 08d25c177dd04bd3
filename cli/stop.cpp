#include "cli/stop.hpp"

#include "cli/serve.hpp"
#include "client/session.hpp"
#include "core/os/system.hpp"

#include <csignal>

namespace shoal::cli {
namespace {

using namespace std::chrono_literals;

// Each returns whether the scheduler was running.

bool stop_by_signal(const RecordedProcess& recorded) {
  const Process scheduler(recorded.pid, recorded.birth);
  if (!scheduler) return false;
  scheduler.signal(SIGTERM);
  scheduler.signal(SIGCONT);
  if (!scheduler.wait_for(20s)) scheduler.kill();
  return true;
}

bool stop_by_message(const std::filesystem::path& path, const ClusterFile& cluster) {
  std::optional<detail::Session> session;
  try {
    session.emplace(cluster.contact, 10s, std::stop_token());
  } catch (const Error& error) {
    fail(error.code(), "{}; run `shoal cluster stop` on {}, or remove {} if that machine has gone", error.what(),
         cluster.host, path.string());
  }
  session->mailbox()->post([](detail::Session& open) { open.tell_scheduler(msg::Shutdown{}); });
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (!session->loss() || !ClusterLock::try_take(path)) {
    if (std::chrono::steady_clock::now() > deadline)
      fail(Errc::unavailable, "the cluster on {} did not stop", cluster.host);
    std::this_thread::sleep_for(10ms);
  }
  return true;
}

// A cluster that is still starting holds the lock, but has no file yet to say how to stop it.
void await_file(const std::filesystem::path& path) {
  const auto starting = [&] { return !read_cluster_file(path) && ClusterLock::is_held(path); };
  if (!starting()) return;
  fmt::print("Waiting for the cluster to finish starting.\n");
  std::fflush(stdout);
  const auto deadline = std::chrono::steady_clock::now() + 150s;
  while (starting()) {
    if (std::chrono::steady_clock::now() > deadline)
      fail(Errc::unavailable, "the cluster of {} is still starting", path.string());
    std::this_thread::sleep_for(10ms);
  }
}

}  // namespace

void stop_cluster(const std::filesystem::path& path) {
  await_file(path);
  const auto cluster = require_cluster_file(path);
  const bool was_running =
      cluster.host == host_name() ? stop_by_signal(cluster.scheduler) : stop_by_message(path, cluster);

  // A scheduler that was killed has left its files. Another may have started with the same ones by now.
  const auto lock = ClusterLock::try_take(path);
  const auto left = read_cluster_file(path);
  if (left && left->scheduler.birth == cluster.scheduler.birth && left->contact.address == cluster.contact.address) {
    if (lock) {
      clear_remains(*lock, path, cluster);
    } else {
      // It runs out of a signal's reach, as in another container.
      stop_by_message(path, cluster);
    }
  }
  if (was_running || !lock) {
    fmt::print("Stopped the cluster at {}.\n", cluster.contact.address);
  } else {
    fmt::print("The cluster at {} had died already. Removed its stale file {}.\n", cluster.contact.address,
               path.string());
  }
}

}  // namespace shoal::cli
