#pragma once

#include <shoal/device_array.hpp>

namespace shoal {

namespace detail {
class TaskFrame;
}

/// What a running function can ask of its worker. It lasts until the function returns.
class TaskContext {
 public:
  /// Whether nobody wants the result any more, so that the function may return or throw at once. Any thread may ask.
  bool stop_requested() const noexcept;

  DeviceKind device() const noexcept;
  /// The `cudaStream_t` to launch on, or null on a CPU worker. Return without waiting for it: the worker does.
  void* stream() const;

  /// An uninitialised array in the worker's memory, which counts against its limit. It may wait for room, and throws
  /// Errc::out_of_memory if none can be made. A function of `map_blocks` has `BlockContext::scratch` instead.
  DeviceArray empty(const Shape& shape, DType dtype = DType::float64) const;
  /// The same, with these values.
  DeviceArray to_device(const HostArray& values) const;

 private:
  friend TaskContext this_task();

  explicit TaskContext(detail::TaskFrame& frame) : frame_(&frame) {}

  detail::TaskFrame* frame_;
};

/// The task, or the function of `map_blocks`, that the calling thread is running. Throws on any other thread.
TaskContext this_task();

}  // namespace shoal
