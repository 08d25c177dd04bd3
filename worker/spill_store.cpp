#include "worker/spill_store.hpp"

#include "core/system.hpp"

#include <fcntl.h>

#include <bit>

namespace shoal {
namespace {

// Between a GPU and the disk, a chunk passes through host memory in parts of this size.
constexpr std::size_t part_bytes = 16 << 20;

// Sizes are powers of two, so that a freed slot soon fits another chunk.
std::int64_t slot_bytes(std::int64_t size_bytes) {
  return static_cast<std::int64_t>(std::bit_ceil(std::max<std::uint64_t>(size_bytes, 4096)));
}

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
  Copy(SpillStore& owner, Device& device, std::int64_t size)
      : store(owner),
        size_bytes(size),
        host(store.reserve_host(device, size)),
        offset(host ? 0 : store.reserve_slot(size)) {
    (host ? store.host_bytes_ : store.disk_bytes_) += size_bytes;
  }
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy() {
    (host ? store.host_bytes_ : store.disk_bytes_) -= size_bytes;
    if (host) return;
    store.thread_.submit([&owner = store, at = offset, size = size_bytes](Device&) { owner.free_slot(at, size); },
                         [](const auto&) {});
  }

  static const Copy& of(const SpilledCopy& copy) { return *static_cast<const Copy*>(copy.get()); }

  SpillStore& store;
  std::int64_t size_bytes;
  HostMemory host;
  std::int64_t offset;
};

SpillStore::SpillStore(SpillSettings settings, DeviceThread& thread) : settings_(std::move(settings)), thread_(thread) {
  if (settings_.directory.empty()) {
    settings_.directory = environment_variable("TMPDIR").value_or("/tmp");
  } else {
    open_file();
  }
}

void SpillStore::open_file() {
  std::error_code left_to_mkostemp;
  std::filesystem::create_directories(settings_.directory, left_to_mkostemp);
  auto path = (settings_.directory / "shoal-spill-XXXXXX").string();
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file_) fail(Errc::io, "cannot spill to {}: {}", settings_.directory.string(), errno_text());
  unlink(path.c_str());
}

SpilledCopy SpillStore::put(Device& device, Bytes chunk) {
  auto copy = std::make_shared<const Copy>(*this, device, std::ssize(chunk));
  if (copy->host) {
    copy_now(device, copy->host.get(), chunk);
  } else if (is_cpu(device)) {
    write_at(copy->offset, chunk);
  } else {
    for_each_part(device, chunk, [&](Bytes part, std::int64_t at, Bytes staging) {
      copy_now(device, staging.data(), part);
      write_at(copy->offset + at, staging);
    });
  }
  return copy;
}

void SpillStore::load(Device& device, const SpilledCopy& copy, Bytes into) {
  const auto& stored = Copy::of(copy);
  if (stored.host) return copy_now(device, into.data(), {stored.host.get(), into.size()});
  if (is_cpu(device)) return read_at(stored.offset, into);
  for_each_part(device, into, [&](Bytes part, std::int64_t at, Bytes staging) {
    read_at(stored.offset + at, staging);
    copy_now(device, part.data(), staging);
  });
}

SpillStore::InHost SpillStore::read(Device& device, const SpilledCopy& copy) {
  const auto& stored = Copy::of(copy);
  const auto memory = stored.host ? stored.host : device.allocate_staging(stored.size_bytes);
  const Bytes bytes(memory.get(), stored.size_bytes);
  if (!stored.host) read_at(stored.offset, bytes);
  return {memory, bytes};
}

// Null if the chunk is to go to the disk.
HostMemory SpillStore::reserve_host(Device& device, std::int64_t size_bytes) {
  const auto taken_bytes = is_cpu(device) ? size_bytes : slot_bytes(size_bytes);
  if (host_taken_bytes_ + taken_bytes > settings_.host_limit_bytes) return nullptr;
  try {
    const auto memory = device.allocate_staging(size_bytes);
    host_taken_bytes_ += taken_bytes;
    return {memory.get(), [this, memory, taken_bytes](std::byte*) { host_taken_bytes_ -= taken_bytes; }};
  } catch (const Error&) {
    return nullptr;
  }
}

std::int64_t SpillStore::reserve_slot(std::int64_t size_bytes) {
  if (!file_) open_file();
  if (const auto free = free_slots_.extract(slot_bytes(size_bytes))) return free.mapped();
  return std::exchange(file_end_, file_end_ + slot_bytes(size_bytes));
}

// A file system that cannot punch holes keeps the space for the next chunk.
void SpillStore::free_slot(std::int64_t offset, std::int64_t size_bytes) {
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, slot_bytes(size_bytes));
  free_slots_.emplace(slot_bytes(size_bytes), offset);
}

void SpillStore::write_at(std::int64_t offset, std::span<const std::byte> bytes) const {
  for (std::int64_t done = 0; done < std::ssize(bytes);) {
    const auto count = TEMP_FAILURE_RETRY(pwrite(file_.get(), &bytes[done], bytes.size() - done, offset + done));
    if (count <= 0) fail(Errc::io, "cannot spill to {}: {}", settings_.directory.string(), errno_text());
    done += count;
  }
}

void SpillStore::read_at(std::int64_t offset, Bytes into) const {
  for (std::int64_t done = 0; done < std::ssize(into);) {
    const auto count = TEMP_FAILURE_RETRY(pread(file_.get(), &into[done], into.size() - done, offset + done));
    if (count <= 0) {
      fail(Errc::io, "cannot read a spilled chunk back from {}: {}", settings_.directory.string(),
           count == 0 ? "the file ends early" : errno_text());
    }
    done += count;
  }
}

}  // namespace shoal
