#pragma once

#include "core/os/descriptor.hpp"
#include "core/os/host_memory.hpp"

#include <filesystem>
#include <map>
#include <optional>
#include <span>

namespace shoal {

// Slots for chunks in one file. The file has no name, so it goes with the process however that ends. One thread uses
// it, and failures throw Errc::io.
class SpillFile {
 public:
  // Without a directory, the file is made in the system's temporary one when it is first needed. `ram_limit_bytes`
  // bounds what the kernel cannot drop from RAM: the pages that are yet to be written, or all of a file in tmpfs.
  SpillFile(std::filesystem::path directory, std::optional<std::int64_t> ram_limit_bytes);

  // Returns the slot's offset.
  std::int64_t reserve(std::int64_t size_bytes);
  void free(std::int64_t offset, std::int64_t size_bytes);

  void write(std::int64_t offset, std::span<const std::byte> bytes);
  void read(std::int64_t offset, std::span<std::byte> into) const;
  // The bytes in the kernel's cache of the file, which it can drop and read again. Null if they cannot be mapped.
  HostMemory map(std::int64_t offset, std::int64_t size_bytes) const;

 private:
  void open();
  void punch(std::int64_t offset, std::int64_t size_bytes) const;
  [[noreturn]] void fail_to_write() const;

  std::filesystem::path directory_;
  std::optional<std::int64_t> ram_limit_bytes_;
  Descriptor file_;
  bool is_in_ram_ = false;
  std::int64_t end_ = 0;
  std::int64_t used_bytes_ = 0;
  std::int64_t unwritten_bytes_ = 0;
  // The free slots, from a size to an offset. The idle ones still take room on the disk, and the holes do not.
  std::multimap<std::int64_t, std::int64_t> idle_slots_;
  std::multimap<std::int64_t, std::int64_t> holes_;
  std::int64_t idle_bytes_ = 0;
};

// Sizes are powers of two, so that a freed slot soon fits another chunk.
std::int64_t slot_bytes(std::int64_t size_bytes);

}  // namespace shoal
