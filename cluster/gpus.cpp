#include "cluster/gpus.hpp"

#include "cluster/comma_list.hpp"
#include "cluster/nvml.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace shoal {
namespace {

constexpr int max_workers = 256;
constexpr int max_default_cpu_workers = 16;

bool is_index(const std::string& entry) {
  return !entry.empty() && entry.size() < 10 && entry.find_first_not_of("0123456789") == std::string::npos;
}

std::vector<std::string> usable_gpus(const ClusterOptions& options, const Machine& machine) {
  const auto absent = [&](const std::string& entry) {
    return machine.gpu_count == 0 || (is_index(entry) && std::stoi(entry) >= machine.gpu_count);
  };
  std::vector<std::string> gpus;
  for (const auto& gpu : options.gpus) {
    if (absent(gpu.id()))
      fail(Errc::unavailable, "there is no GPU {}: this machine has {}", gpu.id(), machine.gpu_count);
    gpus.push_back(gpu.id());
  }
  if (!gpus.empty()) return gpus;
  if (machine.visible_devices) {
    gpus = parse_gpu_list(*machine.visible_devices);
    gpus.erase(std::ranges::find_if(gpus, absent), gpus.end());
  } else {
    for (int index = 0; index < machine.gpu_count; ++index) gpus.push_back(std::to_string(index));
  }
  return gpus;
}

}  // namespace

std::vector<std::string> parse_gpu_list(const std::string& list) {
  auto entries = split_comma_list(list);
  const auto names_gpu = [](const std::string& entry) {
    return is_index(entry) || entry.starts_with("GPU-") || entry.starts_with("MIG-");
  };
  entries.erase(std::ranges::find_if_not(entries, names_gpu), entries.end());
  return entries;
}

Machine this_machine(DeviceKind wanted) {
  return {wanted == DeviceKind::cpu ? 0 : static_cast<int>(ask_driver().gpu_names.size()),
          environment_variable("CUDA_VISIBLE_DEVICES"), usable_cpus()};
}

MemoryLimit memory_limit(const ClusterOptions& options, const WorkerSlot& slot) {
  return options.device_memory_limit.value_or(0.8 / slot.sharing);
}

std::vector<WorkerSlot> choose_workers(const ClusterOptions& options, const Machine& machine) {
  if (const auto count = options.n_workers.value_or(1); count < 1 || count > max_workers) {
    fail(Errc::invalid_argument, "n_workers must be from 1 to {}, not {}", max_workers, count);
  }
  if (options.device == DeviceKind::cpu && !options.gpus.empty()) {
    fail(Errc::invalid_argument, "gpus are given, but the device is cpu");
  }
  const auto gpus = options.device == DeviceKind::cpu ? std::vector<std::string>() : usable_gpus(options, machine);
  if (gpus.empty()) {
    if (options.device == DeviceKind::cuda) {
      fail(Errc::unavailable, "the device is cuda, but {}",
           machine.gpu_count == 0 ? "this machine has no NVIDIA GPU or driver" : "CUDA_VISIBLE_DEVICES names no GPU");
    }
    const auto count = options.n_workers.value_or(std::min(machine.cpus, max_default_cpu_workers));
    return {static_cast<std::size_t>(count), {DeviceKind::cpu, "", count}};
  }

  std::vector<std::string> own(options.n_workers.value_or(gpus.size()));
  for (std::size_t i = 0; i < own.size(); ++i) own[i] = gpus[i % gpus.size()];
  std::vector<WorkerSlot> slots;
  for (const auto& gpu : own) {
    std::vector visible{gpu};
    for (const auto& other : gpus) {
      if (std::ranges::count(visible, other) == 0) visible.push_back(other);
    }
    slots.push_back(
        {DeviceKind::cuda, fmt::to_string(fmt::join(visible, ",")), static_cast<int>(std::ranges::count(own, gpu))});
  }
  return slots;
}

}  // namespace shoal
