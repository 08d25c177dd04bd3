#include "worker/memory/spill_store.hpp"

namespace shoal {
namespace {

// Between a GPU and the disk, a chunk passes through host memory in parts of this size.
constexpr std::size_t part_bytes = 16 << 20;

bool is_cpu(const Device& device) { return device.info().kind == DeviceKind::cpu; }

// Calls `move` with each part of the chunk, where it starts, and as much host memory.
void for_each_part(Device& device, Bytes chunk, const auto& move) {
  const auto staging = device.allocate_staging(static_cast<std::int64_t>(std::min(chunk.size(), part_bytes)));
  for (std::size_t at = 0; at < chunk.size(); at += part_bytes) {
    const auto part = chunk.subspan(at, std::min(part_bytes, chunk.size() - at));
    move(part, static_cast<std::int64_t>(at), Bytes(staging.get(), part.size()));
  }
}

void copy_now(Device& device, std::byte* to, std::span<const std::byte> from) {
  device.copy(to, from.data(), std::ssize(from));
  device.finish();
}

}  // namespace

struct SpillStore::Copy {
  // Without memory, it is on the disk.
  Copy(SpillStore& owner, HostMemory memory, std::int64_t size)
      : store(owner), size_bytes(size), host(std::move(memory)), offset(host ? 0 : store.file_.reserve(size)) {
    (host ? store.host_bytes_ : store.disk_bytes_) += size_bytes;
  }
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy() {
    (host ? store.host_bytes_ : store.disk_bytes_) -= size_bytes;
    if (host) return;
    store.thread_.submit([&owner = store, at = offset, size = size_bytes](Device&) { owner.file_.free(at, size); },
                         [](const auto&) {});
  }

  static const Copy& of(const SpilledCopy& copy) { return *static_cast<const Copy*>(copy.get()); }

  SpillStore& store;
  std::int64_t size_bytes;
  HostMemory host;
  std::int64_t offset;
};

SpillStore::SpillStore(SpillSettings settings, DeviceThread& thread)
    : settings_(std::move(settings)), thread_(thread), file_(settings_.directory, settings_.file_ram_limit_bytes) {}

SpilledCopy SpillStore::put(Device& device, Bytes chunk) {
  const auto size_bytes = std::ssize(chunk);
  auto memory = reserve_host(is_cpu(device) ? size_bytes : slot_bytes(size_bytes),
                             [&] { return device.allocate_staging(size_bytes); });
  auto copy = std::make_shared<const Copy>(*this, std::move(memory), size_bytes);
  if (copy->host) {
    copy_now(device, copy->host.get(), chunk);
  } else if (is_cpu(device)) {
    file_.write(copy->offset, chunk);
  } else {
    for_each_part(device, chunk, [&](Bytes part, std::int64_t at, Bytes staging) {
      copy_now(device, staging.data(), part);
      file_.write(copy->offset + at, staging);
    });
  }
  return copy;
}

SpilledCopy SpillStore::write(Bytes bytes) {
  auto copy = std::make_shared<const Copy>(*this, nullptr, std::ssize(bytes));
  file_.write(copy->offset, bytes);
  return copy;
}

SpilledCopy SpillStore::adopt(const HostMemory& memory, std::int64_t size_bytes) {
  auto counted = reserve_host(size_bytes, [&] { return memory; });
  return counted ? std::make_shared<const Copy>(*this, std::move(counted), size_bytes) : nullptr;
}

std::optional<SpillStore::InHost> SpillStore::find_in_host(const SpilledCopy& copy) {
  const auto& stored = Copy::of(copy);
  if (!stored.host) return {};
  return InHost{stored.host, Bytes(stored.host.get(), stored.size_bytes)};
}

void SpillStore::load(Device& device, const SpilledCopy& copy, Bytes into) const {
  const auto& stored = Copy::of(copy);
  if (stored.host) return copy_now(device, into.data(), {stored.host.get(), into.size()});
  if (is_cpu(device)) return file_.read(stored.offset, into);
  for_each_part(device, into, [&](Bytes part, std::int64_t at, Bytes staging) {
    file_.read(stored.offset + at, staging);
    copy_now(device, part.data(), staging);
  });
}

SpillStore::InHost SpillStore::read(Device& device, const SpilledCopy& copy) {
  const auto& stored = Copy::of(copy);
  // Peers may ask for many chunks at once, and a container has no room for copies of them beside the worker's limit.
  if (!stored.host && settings_.file_ram_limit_bytes && is_cpu(device)) {
    if (const auto mapping = file_.map(stored.offset, stored.size_bytes)) {
      return {HostMemory(mapping.get(), [mapping, copy](std::byte*) {}), Bytes(mapping.get(), stored.size_bytes)};
    }
  }
  const auto memory = stored.host ? stored.host : device.allocate_staging(stored.size_bytes);
  const Bytes bytes(memory.get(), stored.size_bytes);
  if (!stored.host) file_.read(stored.offset, bytes);
  return {memory, bytes};
}

HostMemory SpillStore::reserve_host(std::int64_t taken_bytes, const std::function<HostMemory()>& allocate) {
  const bool fits = (host_taken_bytes_ += taken_bytes) <= settings_.host_limit_bytes;
  const std::shared_ptr<void> taken(nullptr, [this, taken_bytes](void*) { host_taken_bytes_ -= taken_bytes; });
  try {
    const auto memory = fits ? allocate() : nullptr;
    return memory ? HostMemory(memory.get(), [memory, taken](std::byte*) {}) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace shoal
