#include "cli/serve.hpp"

#include "cli/signals.hpp"
#include "cluster/option_checks.hpp"
#include "core/base/fail.hpp"
#include "core/os/process_limits.hpp"
#include "core/os/system.hpp"

#include <shoal/client.hpp>

#include <fcntl.h>

#include <condition_variable>
#include <csignal>
#include <tuple>

namespace shoal::cli {
namespace {

namespace fs = std::filesystem;

// Removes a file when it goes.
using Removal = std::unique_ptr<const fs::path, void (*)(const fs::path*)>;
Removal removal_of(const fs::path& path) {
  return {&path, [](const fs::path* file) { unlink(file->c_str()); }};
}

// Not every shared file system passes locks between machines.
bool answers_elsewhere(const ClusterFile& cluster) {
  if (cluster.host == host_name()) return false;
  try {
    (void)Client::connect(
        {.address = cluster.contact.address, .token = cluster.contact.token, .timeout = std::chrono::seconds(3)});
    return true;
  } catch (const Error& error) {
    return error.code() == Errc::version_mismatch;
  }
}

ClusterLock claim(const fs::path& path) {
  std::error_code error;
  if (fs::create_directories(path.parent_path(), error))
    fs::permissions(path.parent_path(), fs::perms::owner_all, error);
  if (error) fail(Errc::io, "cannot make the folder of {}: {}", path.string(), error.message());
  auto lock = ClusterLock::try_take(path);
  const auto earlier = read_cluster_file(path);
  if (earlier && (!lock || answers_elsewhere(*earlier))) {
    fail(Errc::unavailable,
         "a cluster is already running at {} (pid {} on {}); stop it, or give another --cluster-file than {}",
         earlier->contact.address, earlier->scheduler.pid, earlier->host, path.string());
  }
  if (!lock) fail(Errc::unavailable, "a cluster is already starting or stopping with {}", path.string());
  if (earlier) clear_remains(*lock, path, *earlier);
  return std::move(*lock);
}

void send_output_to(const fs::path& log) {
  // The last cluster's log may be another user's, or have a reader.
  if (std::error_code absent; fs::is_regular_file(fs::symlink_status(log, absent))) unlink(log.c_str());
  const Descriptor file(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOFOLLOW, 0600));
  if (!file || dup2(file.get(), STDOUT_FILENO) < 0 || dup2(file.get(), STDERR_FILENO) < 0) {
    fail(Errc::io, "cannot write the log {}: {}", log.string(), errno_text());
  }
}

}  // namespace

void clear_remains(const ClusterLock& /*held*/, const fs::path& path, const ClusterFile& dead) {
  for (const auto& worker : dead.workers) Process(worker.pid, worker.birth).kill();
  fs::remove(path);
}

void print_dashboard_link(const ClusterFile& cluster) {
  if (!cluster.dashboard.empty()) fmt::print("Dashboard: {}\n", cluster.dashboard);
}

void serve(ServeArguments arguments, const std::function<void(const ClusterFile&)>& ready) {
  const std::stop_source stop;
  check_options(arguments.options);
  starting_threads(1, [&] { on_stop_signal([stop] { stop.request_stop(); }); });
  // A log that reaches `ulimit -f` must not end the cluster.
  std::signal(SIGXFSZ, SIG_IGN);
  arguments.hosting.shutdown_asked = [stop] { stop.request_stop(); };

  const auto path = cluster_file_path(arguments.cluster_file);
  const bool stale = fs::exists(path);
  std::optional lock = claim(path);
  if (stale) fmt::print(stderr, "shoal: replacing the stale cluster file {}, whose cluster has died\n", path.string());
  // The file outlasts the processes, so that whoever waits for it to go finds them gone.
  auto remove_file = removal_of(path);
  const auto log = log_path(path);
  // A start that fails tells its starter why, and leaves nothing.
  auto remove_log = arguments.detached ? removal_of(log) : Removal(nullptr, nullptr);
  if (arguments.detached) send_output_to(log);

  std::mutex publishing;
  std::optional<ClusterFile> published;
  const auto publish = [&](const std::vector<int>& workers) {
    published->workers.clear();
    for (const auto pid : workers) published->workers.push_back({pid, birth_of(pid)});
    write_cluster_file(path, *published);
  };
  arguments.hosting.workers_replaced = [&](const std::vector<int>& workers) {
    const std::scoped_lock in_turn(publishing);
    if (published) publish(workers);
  };
  std::optional<detail::RunningCluster> cluster;
  // For UCX, the scheduler, the keeper of the workers, and the dashboard.
  starting_threads(arguments.options.dashboard_address.empty() ? 3 : 4,
                   [&] { cluster.emplace(arguments.options, arguments.hosting, stop.get_token()); });
  if (is_stop_signal_pending() || stop.stop_requested()) fail(Errc::cancelled, "the start was cancelled");
  {
    const std::scoped_lock in_turn(publishing);
    published = {cluster->contact(),        host_name(),        {getpid(), birth_of(getpid())}, {}, arguments.job,
                 cluster->dashboard_link(), !arguments.detached};
    publish(cluster->worker_pids());
    std::ignore = remove_log.release();
    ready(*published);
  }
  std::fflush(stdout);

  std::mutex unused;
  std::unique_lock waiting(unused);
  std::condition_variable_any().wait(waiting, stop.get_token(), [] { return false; });
  // A launcher may kill this process as soon as another rank ends, and sees to the processes itself.
  if (arguments.launched) {
    remove_file.reset();
    lock.reset();
  }
}

}  // namespace shoal::cli
