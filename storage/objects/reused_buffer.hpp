#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace shoal {

// Memory that goes back to its thread afterwards, so that reading an object seldom allocates or faults in a page.
class ReusedBuffer {
 public:
  ReusedBuffer() : bytes_(std::exchange(spare(), {})) {}
  ReusedBuffer(const ReusedBuffer&) = delete;
  ReusedBuffer& operator=(const ReusedBuffer&) = delete;
  ~ReusedBuffer() {
    if (bytes_.size() > spare().size() && bytes_.size() <= max_kept_bytes) spare() = std::move(bytes_);
  }

  // What it held before is lost.
  std::span<std::byte> sized(std::size_t size_bytes) {
    if (size_bytes > bytes_.size()) {
      bytes_ = std::vector<std::byte>();
      // Compressed chunks differ a little in size.
      bytes_.resize(size_bytes < max_kept_bytes / 2 ? size_bytes + size_bytes / 8 : size_bytes);
    }
    return {bytes_.data(), size_bytes};
  }

 private:
  // No memory limit counts what a thread keeps.
  static constexpr std::size_t max_kept_bytes = 32 << 20;

  static std::vector<std::byte>& spare() {
    thread_local std::vector<std::byte> bytes;
    return bytes;
  }

  std::vector<std::byte> bytes_;
};

}  // namespace shoal
