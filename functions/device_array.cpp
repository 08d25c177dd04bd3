#include "core/ir/dtype_table.hpp"
#include "functions/task_frame.hpp"

#include <algorithm>

namespace shoal {

using detail::DeviceAccess;

const detail::DeviceValues& DeviceAccess::values(const DeviceArray& array) {
  if (!array.values_) fail(Errc::invalid_argument, "this DeviceArray is an empty handle");
  return *array.values_;
}

DeviceArray DeviceAccess::device_array(DeviceValues values) {
  DeviceArray array;
  array.values_ = std::make_shared<const DeviceValues>(std::move(values));
  return array;
}

Shape DeviceArray::shape() const { return DeviceAccess::values(*this).shape; }
int DeviceArray::ndim() const { return static_cast<int>(DeviceAccess::values(*this).shape.size()); }
std::int64_t DeviceArray::size() const { return product(DeviceAccess::values(*this).shape); }
DType DeviceArray::dtype() const { return DeviceAccess::values(*this).dtype; }
DeviceKind DeviceArray::device() const { return DeviceAccess::values(*this).device; }

void* DeviceArray::data_as(DType wanted, bool to_write) const {
  if (wanted != dtype())
    fail(Errc::invalid_argument, "the array holds {}, not {}", to_string(dtype()), to_string(wanted));
  if (to_write && !values_->is_writable)
    fail(Errc::invalid_argument, "a task cannot change its argument; write to an array of this_task().empty()");
  if (auto* use = values_->memory.use) {
    if (to_write && use->is_published)
      fail(Errc::invalid_argument, "an array that a task has returned cannot be changed; make a new one");
    use->is_exposed = true;
    if (auto* frame = detail::TaskFrame::current()) frame->hold(values_->memory);
  }
  return values_->memory.start;
}

HostArray DeviceArray::to_host() const {
  const auto size_bytes = size() * item_bytes(dtype());
  auto memory = allocate_host(size_bytes);
  if (device() == DeviceKind::cpu) {
    std::copy_n(values_->memory.start, size_bytes, memory.get());
  } else if (auto* frame = detail::TaskFrame::current()) {
    frame->hold(values_->memory);
    frame->download(memory.get(), values_->memory.start, size_bytes);
  } else {
    fail(Errc::invalid_argument, "only a task's own thread can copy a DeviceArray from the GPU");
  }
  return detail::HostAccess::host_array({values_->shape, dtype(), std::move(memory)});
}

}  // namespace shoal
