#pragma once

#include <shoal/cluster_info.hpp>
#include <shoal/host_array.hpp>

namespace shoal {

namespace detail {
struct DeviceAccess;
struct DeviceValues;
}  // namespace detail

/// A row-major array in a worker's own memory, which on a GPU worker is the GPU's. A task that takes one, or returns
/// one as its whole result, copies nothing. `this_task().empty()` makes one. Copies share the values.
///
/// It travels as a HostArray does, so a future of either can be the argument for both. In the client, its values are in
/// RAM.
class DeviceArray {
 public:
  /// An empty handle. Using it throws.
  DeviceArray() noexcept = default;
  DeviceArray(const DeviceArray&) = default;
  DeviceArray(DeviceArray&&) noexcept = default;
  DeviceArray& operator=(const DeviceArray&) & = default;
  DeviceArray& operator=(DeviceArray&&) & noexcept = default;
  ~DeviceArray() = default;

  Shape shape() const;
  int ndim() const;
  /// The number of elements.
  std::int64_t size() const;
  DType dtype() const;
  /// Where its values are.
  DeviceKind device() const;

  /// A device pointer on a GPU worker. Throws unless T is the dtype.
  template <class T>
  const T* data() const {
    return static_cast<const T*>(data_as(dtype_of<T>, false));
  }
  /// Throws for an argument or a result of a task, whose values other tasks may read.
  template <class T>
  T* mutable_data() {
    return static_cast<T*>(data_as(dtype_of<T>, true));
  }

  /// A copy, once the task's kernels have finished.
  HostArray to_host() const;

 private:
  friend struct detail::DeviceAccess;

  void* data_as(DType wanted, bool to_write) const;

  std::shared_ptr<const detail::DeviceValues> values_;
};

}  // namespace shoal
