#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace shoal {

class Device;

// Hands out a task's scratch. A library says what it needs only once it is loaded, which is too late for reserving it.
// So a routine reserves an estimate, and what is beyond that comes from the device, outside the worker's limit.
class Workspace {
 public:
  // What take() may add to each request.
  static constexpr std::int64_t alignment = 256;

  Workspace(Device& device, std::span<std::byte> scratch) : device_(device), left_(scratch) {}

  // Lasts until the work that is started during this object's life has ended.
  template <class T = std::byte>
  T* take(std::int64_t count) {
    return static_cast<T*>(take_bytes(count * std::int64_t{sizeof(T)}));
  }
  // What has not been taken, for a shorter-lived Workspace.
  std::span<std::byte> left() const { return left_; }

 private:
  void* take_bytes(std::int64_t size_bytes);

  Device& device_;
  std::span<std::byte> left_;
  std::vector<std::shared_ptr<void>> beyond_;
};

}  // namespace shoal
