#include "cli/status.hpp"

#include "cli/table.hpp"
#include "cluster/cluster_file.hpp"
#include "cluster/process.hpp"
#include "core/base/byte_size.hpp"
#include "core/base/fail.hpp"
#include "core/os/system.hpp"

#include <shoal/client.hpp>

#include <nlohmann/json.hpp>

namespace shoal::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string as_table(const ClusterFile& cluster, const std::vector<WorkerInfo>& workers) {
  std::vector<Row> rows{{"worker", "host", "pid", "device", "memory", "tasks", "transports"}};
  for (const auto& worker : workers) {
    const auto used = worker.memory.used_bytes;
    const auto limit = worker.memory.limit_bytes;
    rows.push_back({worker.name, worker.host, std::to_string(worker.pid),
                    worker.device_name + (worker.gpu_uuid.empty() ? "" : " " + worker.gpu_uuid.substr(0, 12)),
                    format_bytes(used) + (limit ? " of " + format_bytes(*limit) : ""), std::to_string(worker.tasks_run),
                    worker.ucx_config.at("TLS")});
  }
  return fmt::format("scheduler {} (pid {} on {})\n{}\n{}", cluster.contact.address, cluster.scheduler.pid,
                     cluster.host, cluster.dashboard.empty() ? "" : "dashboard " + cluster.dashboard + "\n",
                     workers.empty() ? "No workers.\n" : aligned(rows));
}

std::string as_json(const ClusterFile& cluster, const std::vector<WorkerInfo>& workers) {
  const auto or_null = [](std::optional<std::int64_t> bytes) { return bytes ? Json(*bytes) : Json(); };
  auto list = Json::array();
  for (const auto& worker : workers) {
    list.push_back({{"name", worker.name},
                    {"address", worker.address},
                    {"host", worker.host},
                    {"pid", worker.pid},
                    {"device", to_string(worker.device)},
                    {"device_name", worker.device_name},
                    {"gpu_uuid", worker.gpu_uuid},
                    {"memory",
                     {{"used_bytes", worker.memory.used_bytes},
                      {"peak_bytes", worker.memory.peak_bytes},
                      {"spilled_host_bytes", worker.memory.spilled_host_bytes},
                      {"spilled_disk_bytes", worker.memory.spilled_disk_bytes},
                      {"value_bytes", worker.memory.value_bytes},
                      {"limit_bytes", or_null(worker.memory.limit_bytes)},
                      {"device_total_bytes", or_null(worker.memory.device_total_bytes)}}},
                    {"ucx_config", worker.ucx_config},
                    {"tasks_run", worker.tasks_run},
                    {"bytes_sent_to_workers", worker.bytes_sent_to_workers},
                    {"bytes_received_from_workers", worker.bytes_received_from_workers}});
  }
  const Json document{{"address", cluster.contact.address},
                      {"host", cluster.host},
                      {"pid", cluster.scheduler.pid},
                      {"dashboard", cluster.dashboard.empty() ? Json() : Json(cluster.dashboard)},
                      {"workers", list}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string cluster_status(const std::filesystem::path& path, bool json) {
  const auto cluster = require_cluster_file(path);
  try {
    const auto workers = Client::connect({.cluster_file = path, .timeout = std::chrono::seconds(10)}).info().workers;
    return json ? as_json(cluster, workers) : as_table(cluster, workers);
  } catch (const Error&) {
    if (cluster.host != host_name() || Process(cluster.scheduler.pid, cluster.scheduler.birth)) throw;
    fail(Errc::unavailable, "the cluster file {} is stale: its scheduler has died; `shoal cluster stop` removes it",
         path.string());
  }
}

}  // namespace shoal::cli
