#include "cluster/transports.hpp"

#include "cluster/comma_list.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace shoal {
namespace {

bool is_network(const std::string& resource) {
  constexpr std::array local{"self/", "posix/", "sysv/", "cma/", "knem/", "xpmem/", "cuda_", "gdr_copy/"};
  return std::ranges::none_of(local, [&](const char* prefix) { return resource.starts_with(prefix); });
}

std::vector<std::string> named_devices(const ClusterOptions& options) {
  auto names = split_comma_list(options.ucx_net_devices == "auto" ? "" : options.ucx_net_devices);
  std::erase(names, "");
  return names;
}

std::vector<std::string> infiniband_ports(const ClusterOptions& options, const Interface& interface,
                                          const std::optional<std::string>& gpu_pci_id, const Topology& topology) {
  // A cluster on loopback stays off the fabric unless it is asked to use it.
  const bool wanted =
      !interface.loopback || !options.ucx_net_devices.empty() || !options.enable_tcp_over_ucx.value_or(true);
  if (options.protocol == Protocol::tcp || !options.enable_infiniband.value_or(wanted)) return {};
  auto ports = topology.live_ports();
  if (ports.empty() && options.enable_infiniband.value_or(false)) {
    fail(Errc::unavailable, "enable_infiniband is set, but this machine has no active InfiniBand port");
  }
  if (const auto named = named_devices(options); !named.empty()) {
    std::erase_if(ports, [&](const auto& port) { return std::ranges::count(named, port) == 0; });
  } else if (options.ucx_net_devices == "auto" && gpu_pci_id) {
    if (const auto closest = topology.closest_port(*gpu_pci_id)) ports = {*closest};
  }
  return ports;
}

}  // namespace

void check_consistent(const ClusterOptions& options) {
  if (options.worker_timeout.count() < 1) fail(Errc::invalid_argument, "worker_timeout must be positive");
  if (options.enable_rdmacm.value_or(false) && !options.enable_infiniband.value_or(true)) {
    fail(Errc::invalid_argument, "enable_rdmacm needs InfiniBand, but enable_infiniband is false");
  }
  if (options.protocol != Protocol::tcp) return;
  if (!options.enable_tcp_over_ucx.value_or(true)) {
    fail(Errc::invalid_argument, "the protocol is tcp, but enable_tcp_over_ucx is false");
  }
  for (const auto& each : transport_switches) {
    if (each.field == &ClusterOptions::enable_tcp_over_ucx || !(options.*each.field).value_or(false)) continue;
    fail(Errc::invalid_argument, "{} needs the protocol ucx, not tcp", each.name);
  }
}

UcxSettings choose_transports(const ClusterOptions& options, const Interface& interface,
                              const std::optional<std::string>& gpu_pci_id, const Topology& topology) {
  const auto ports = infiniband_ports(options, interface, gpu_pci_id, topology);
  const bool ucx = options.protocol == Protocol::ucx;
  const bool cuda_ipc = gpu_pci_id && ucx && options.enable_nvlink.value_or(true);
  const bool rdmacm = options.enable_rdmacm.value_or(false);
  if (rdmacm && (ports.empty() || interface.loopback)) {
    fail(Errc::unavailable,
         "enable_rdmacm is set, but it needs an active InfiniBand port and its interface, such as ib0");
  }
  // UCX moves a connection to shared memory only after it has made it over a network.
  if (ports.empty() && !options.enable_tcp_over_ucx.value_or(true)) {
    fail(Errc::unavailable,
         "enable_tcp_over_ucx is false, but without an active InfiniBand port UCX needs TCP to connect");
  }

  std::vector<std::string> transports;
  if (options.enable_tcp_over_ucx.value_or(true)) transports.emplace_back("tcp");
  // Without cuda_ipc, shared memory would carry a GPU's chunks in 8 kB pieces, several times slower than TCP.
  const bool prefer_tcp = gpu_pci_id && !cuda_ipc && !transports.empty();
  // Not sysv: a process that is killed while it makes a segment leaves that behind.
  if (ucx && !prefer_tcp) transports.emplace_back("posix");
  if (ucx) transports.emplace_back("cma");
  if (!ports.empty()) transports.emplace_back("rc");
  if (gpu_pci_id) transports.emplace_back("cuda_copy");
  if (cuda_ipc) transports.emplace_back("cuda_ipc");

  auto devices = named_devices(options);
  if (devices.empty()) devices = ports;
  if (std::ranges::count(devices, interface.name) == 0) devices.insert(devices.begin(), interface.name);
  return {{"TLS", fmt::to_string(fmt::join(transports, ","))},
          {"NET_DEVICES", fmt::to_string(fmt::join(devices, ","))},
          {"SOCKADDR_TLS_PRIORITY", rdmacm ? "rdmacm" : "tcp"}};
}

void check_present(const ClusterOptions& options, DeviceKind device, const std::vector<std::string>& resources) {
  const auto require = [&](bool asked, const std::string& who, const std::string& prefix, const std::string& suffix) {
    const auto matches = [&](const auto& resource) {
      return resource.starts_with(prefix) && resource.ends_with(suffix);
    };
    if (!asked || std::ranges::any_of(resources, matches)) return;
    fail(Errc::unavailable, "{}, but UCX has only: {}", who, fmt::join(resources, ", "));
  };
  if (device != DeviceKind::cuda && options.enable_nvlink.value_or(false)) {
    fail(Errc::unavailable, "enable_nvlink is set, but the workers run on CPUs");
  }
  // Without it a device pointer can crash UCX.
  require(device == DeviceKind::cuda, "a GPU worker needs the transport cuda_copy", "cuda_copy/", "");
  require(options.enable_nvlink.value_or(false), "enable_nvlink needs the transport cuda_ipc", "cuda_ipc/", "");
  require(options.enable_infiniband.value_or(false), "enable_infiniband needs the transport rc", "rc_", "");
  require(options.enable_tcp_over_ucx.value_or(options.protocol == Protocol::tcp), "TCP is asked for", "tcp/", "");
  if (const auto own = environment_variable("UCX_TLS"); own && std::ranges::none_of(resources, is_network)) {
    fail(Errc::unavailable, "UCX_TLS={} leaves no network, which UCX needs to connect; add tcp or rc to it", *own);
  }
  for (const auto& name : named_devices(options)) require(true, "ucx_net_devices names " + name, "", "/" + name);
}

}  // namespace shoal
