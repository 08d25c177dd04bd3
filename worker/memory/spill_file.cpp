#include "worker/memory/spill_file.hpp"

#include "core/base/byte_size.hpp"
#include "core/base/fail.hpp"
#include "core/os/system.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include <algorithm>
#include <bit>

namespace shoal {
namespace {

namespace fs = std::filesystem;

// Punching a hole can wait for the disk, so this much of a file is kept for the next chunks while it has any in use.
constexpr std::int64_t max_idle_bytes = 256 << 20;

bool is_in_ram(const fs::path& directory) {
  struct statfs system{};
  return statfs(directory.c_str(), &system) == 0 && (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

fs::path temporary_directory(bool is_ram_limited) {
  const auto chosen = environment_variable("TMPDIR").value_or("");
  const fs::path usual = chosen.empty() ? "/tmp" : chosen;
  const fs::path on_disk = "/var/tmp";
  return is_ram_limited && is_in_ram(usual) && !is_in_ram(on_disk) && access(on_disk.c_str(), W_OK) == 0 ? on_disk
                                                                                                         : usual;
}

}  // namespace

std::int64_t slot_bytes(std::int64_t size_bytes) {
  return static_cast<std::int64_t>(std::bit_ceil(std::max<std::uint64_t>(size_bytes, 4096)));
}

SpillFile::SpillFile(fs::path directory, std::optional<std::int64_t> ram_limit_bytes)
    : directory_(std::move(directory)), ram_limit_bytes_(ram_limit_bytes) {
  if (directory_.empty()) {
    directory_ = temporary_directory(ram_limit_bytes.has_value());
  } else {
    open();
  }
}

void SpillFile::open() {
  std::error_code left_to_mkostemp;
  fs::create_directories(directory_, left_to_mkostemp);
  auto path = (directory_ / "shoal-spill-XXXXXX").string();
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file_) fail_to_write();
  unlink(path.c_str());
  is_in_ram_ = is_in_ram(directory_);
}

void SpillFile::fail_to_write() const {
  const auto* advice = errno == EFBIG                       ? "; raise `ulimit -f`"
                       : errno == ENOSPC || errno == EDQUOT ? "; give a local_directory with more room"
                                                            : "";
  fail(Errc::io, "cannot spill to {}: {}{}", directory_.string(), errno_text(), advice);
}

std::int64_t SpillFile::reserve(std::int64_t size_bytes) {
  if (!file_) open();
  if (is_in_ram_ && ram_limit_bytes_ && used_bytes_ + size_bytes > *ram_limit_bytes_) {
    fail(Errc::io,
         "cannot spill to {}: it is in RAM, where the container's limit leaves this worker {}; give a local_directory "
         "on a disk",
         directory_.string(), format_bytes(*ram_limit_bytes_));
  }
  used_bytes_ += size_bytes;
  if (const auto slot = idle_slots_.extract(slot_bytes(size_bytes))) {
    idle_bytes_ -= slot.key();
    return slot.mapped();
  }
  if (const auto slot = holes_.extract(slot_bytes(size_bytes))) return slot.mapped();
  return std::exchange(end_, end_ + slot_bytes(size_bytes));
}

void SpillFile::free(std::int64_t offset, std::int64_t size_bytes) {
  const auto slot = slot_bytes(size_bytes);
  used_bytes_ -= size_bytes;
  if (used_bytes_ == 0) {
    punch(0, end_);
    holes_.emplace(slot, offset);
    holes_.merge(idle_slots_);
    idle_bytes_ = 0;
  } else if (is_in_ram_ || idle_bytes_ + slot > max_idle_bytes) {
    punch(offset, slot);
    holes_.emplace(slot, offset);
  } else {
    idle_slots_.emplace(slot, offset);
    idle_bytes_ += slot;
  }
}

// A file system that cannot punch holes keeps the space for the next chunk.
void SpillFile::punch(std::int64_t offset, std::int64_t size_bytes) const {
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size_bytes);
}

// Version 1 of cgroups does not slow a writer down before its unwritten pages have filled the limit.
void SpillFile::write(std::int64_t offset, std::span<const std::byte> bytes) {
  const auto max_unwritten_bytes = ram_limit_bytes_ ? std::max<std::int64_t>(*ram_limit_bytes_, 1 << 20) : INT64_MAX;
  for (std::int64_t done = 0; done < std::ssize(bytes);) {
    if (unwritten_bytes_ == max_unwritten_bytes) {
      if (fdatasync(file_.get()) != 0 && errno != EINVAL) fail_to_write();
      unwritten_bytes_ = 0;
    }
    const auto size = std::min(std::ssize(bytes) - done, max_unwritten_bytes - unwritten_bytes_);
    const auto count = TEMP_FAILURE_RETRY(pwrite(file_.get(), &bytes[done], size, offset + done));
    if (count <= 0) fail_to_write();
    done += count;
    unwritten_bytes_ += count;
  }
}

void SpillFile::read(std::int64_t offset, std::span<std::byte> into) const {
  for (std::int64_t done = 0; done < std::ssize(into);) {
    const auto count = TEMP_FAILURE_RETRY(pread(file_.get(), &into[done], into.size() - done, offset + done));
    if (count <= 0) {
      fail(Errc::io, "cannot read a spilled chunk back from {}: {}", directory_.string(),
           count == 0 ? "the file ends early" : errno_text());
    }
    done += count;
  }
}

// The mapping is writable because a network adapter registers no other memory.
HostMemory SpillFile::map(std::int64_t offset, std::int64_t size_bytes) const {
  const auto lead = offset % sysconf(_SC_PAGESIZE);
  const auto size = static_cast<std::size_t>(lead + size_bytes);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file_.get(), offset - lead);
  if (start == MAP_FAILED) return nullptr;
  HostMemory mapping(static_cast<std::byte*>(start) + lead, [=](std::byte*) { munmap(start, size); });
  // This thread waits for the disk, so that the sender need not, and a bad disk is an error here and not a signal
  // there.
  constexpr int populate_read = 22;  // MADV_POPULATE_READ, which kernels before 5.14 refuse as invalid
  if (madvise(start, size, populate_read) != 0 && errno != EINVAL) return nullptr;
  return mapping;
}

}  // namespace shoal
