#pragma once

#include "core/ir/host_values.hpp"

#include <shoal/device_array.hpp>

#include <atomic>

namespace shoal::detail {

// What has become of memory that the worker has lent. A function may keep it for later tasks, or give it to threads.
struct MemoryUse {
  std::atomic<bool> is_exposed = false;    // a function has had its address
  std::atomic<bool> is_published = false;  // it has become the value of a future
};

// The elements of a DeviceArray.
struct DeviceMemory {
  std::byte* start = nullptr;
  std::shared_ptr<const void> owner{};
  MemoryUse* use = nullptr;  // null unless the worker has lent it, and can look inside its owner
};

// What this_task() shows. The worker has one on its thread's stack while a function of the user's runs.
class TaskFrame {
 public:
  explicit TaskFrame(DeviceKind kind);
  TaskFrame(const TaskFrame&) = delete;
  TaskFrame& operator=(const TaskFrame&) = delete;
  virtual ~TaskFrame();

  // Null unless this thread is running a function.
  static TaskFrame* current();

  DeviceKind device() const { return device_; }
  virtual bool stop_requested() const = 0;
  virtual void* stream() = 0;
  // The function is about to use lent memory, perhaps an earlier task's.
  virtual void hold(const DeviceMemory& /*memory*/) {}
  // By default these throw. Each side of a copy is host or device memory.
  virtual DeviceMemory allocate(std::int64_t size_bytes);
  virtual void copy(std::byte* to, const std::byte* from, std::int64_t size_bytes);
  // The same, once the function's kernels have finished.
  virtual void download(std::byte* to, const std::byte* from, std::int64_t size_bytes);

 private:
  DeviceKind device_;
};

struct DeviceValues {
  Dims shape;
  DType dtype;
  DeviceKind device;
  DeviceMemory memory;
  bool is_writable = false;
};

// The library's way into a DeviceArray.
struct DeviceAccess {
  static const DeviceValues& values(const DeviceArray& array);
  static DeviceArray device_array(DeviceValues values);
};

}  // namespace shoal::detail
