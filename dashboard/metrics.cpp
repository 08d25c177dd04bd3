#include "dashboard/metrics.hpp"

#include <fmt/format.h>

namespace shoal {
namespace {

// One byte that is not UTF-8 would make Prometheus drop the whole scrape, so a label keeps to ASCII.
std::string label(std::string_view name, std::string_view value) {
  auto text = fmt::format("{}=\"", name);
  for (const char letter : value) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter >= ' ' && letter <= '~' ? letter : '?';
  }
  return text + '"';
}

class Exposition {
 public:
  void family(std::string_view name, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP shoal_{0} {1}\n# TYPE shoal_{0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
  }
  void sample(const std::string& labels, auto value) {
    text_ += fmt::format("shoal_{}{{{}}} {}\n", name_, labels, value);
  }
  void single(std::string_view name, std::string_view help, std::int64_t value) {
    family(name, help);
    text_ += fmt::format("shoal_{} {}\n", name, value);
  }
  std::string text() && { return std::move(text_); }

 private:
  std::string_view name_;
  std::string text_;
};

}  // namespace

std::string metrics_text(const Snapshot& snapshot) {
  Exposition out;
  const auto& counts = snapshot.counts;
  std::int64_t tasks_left = 0;
  for (const auto& run : snapshot.runs) tasks_left += run.tasks.total - run.tasks.done;
  out.single("workers", "Workers in the cluster.", std::ssize(snapshot.workers));
  out.single("clients", "Connections from clients.", counts.clients);
  out.single("graphs_running", "Graphs that workers are running.", std::ssize(snapshot.runs));
  out.single("graph_tasks_left", "Unfinished tasks of the running graphs.", tasks_left);
  out.single("submitted_tasks_pending", "Submitted tasks that have not ended.", counts.tasks_pending);
  out.single("graphs_finished_total", "Graphs that have run to their end.", counts.graphs_finished);
  out.single("errors_total", "Failed calls, failed tasks and lost workers.", counts.errors);
  out.single("workers_lost_total", "Workers that died or fell silent.", counts.workers_lost);

  const auto each_worker = [&](std::string_view name, std::string_view help, auto add) {
    out.family(name, help);
    for (const auto& worker : snapshot.workers) add(label("worker", worker.name), worker);
  };
  each_worker("worker_up", "Whether the worker answered this scrape in time.", [&](const auto& id, const auto& worker) {
    out.sample(fmt::format("{},{},{}", id, label("host", worker.host), label("device", worker.device)),
               worker.silent ? 0 : 1);
  });
  each_worker("worker_tasks_total", "Tasks that the worker has run.",
              [&](const auto& id, const auto& worker) { out.sample(id, worker.load.tasks_run); });
  each_worker("worker_memory_bytes", "The worker's chunks and values in each tier.",
              [&](const auto& id, const auto& worker) {
                out.sample(id + ",tier=\"device\"", worker.load.used_bytes);
                out.sample(id + ",tier=\"host\"", worker.load.spilled_host_bytes);
                out.sample(id + ",tier=\"disk\"", worker.load.spilled_disk_bytes);
              });
  each_worker("worker_value_bytes", "The values of futures that the worker holds, in whichever tier.",
              [&](const auto& id, const auto& worker) { out.sample(id, worker.load.value_bytes); });
  each_worker("worker_memory_limit_bytes", "The limit of the device tier.", [&](const auto& id, const auto& worker) {
    if (worker.load.limit_bytes > 0) out.sample(id, worker.load.limit_bytes);
  });

  const auto each_pair = [&](std::string_view name, std::string_view help, auto value) {
    each_worker(name, help, [&](const auto& /*id*/, const auto& worker) {
      for (const auto& pair : worker.traffic) {
        out.sample(fmt::format("{},{}", label("from", pair.from), label("to", pair.to)), value(pair));
      }
    });
  };
  each_pair("transfer_bytes_total", "Bytes that one worker has sent to another.",
            [](const auto& pair) { return pair.size_bytes; });
  each_pair("transfer_seconds_total", "Time in which at least one chunk was on its way.",
            [](const auto& pair) { return static_cast<double>(pair.busy_ns) / 1e9; });
  return std::move(out).text();
}

}  // namespace shoal
