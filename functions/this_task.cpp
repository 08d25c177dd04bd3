#include "core/ir/dtype_table.hpp"
#include "functions/task_frame.hpp"

#include <shoal/this_task.hpp>

namespace shoal {
namespace {

thread_local detail::TaskFrame* current_frame = nullptr;

[[noreturn]] void refuse_device_array() {
  fail(Errc::invalid_argument, "only a submitted function can use a DeviceArray; one of map_blocks has its blocks");
}

}  // namespace

namespace detail {

TaskFrame::TaskFrame(DeviceKind kind) : device_(kind) { current_frame = this; }
TaskFrame::~TaskFrame() { current_frame = nullptr; }
TaskFrame* TaskFrame::current() { return current_frame; }

DeviceMemory TaskFrame::allocate(std::int64_t /*size_bytes*/) { refuse_device_array(); }
void TaskFrame::copy(std::byte* /*to*/, const std::byte* /*from*/, std::int64_t /*size_bytes*/) {
  refuse_device_array();
}
void TaskFrame::download(std::byte* /*to*/, const std::byte* /*from*/, std::int64_t /*size_bytes*/) {
  refuse_device_array();
}

}  // namespace detail

TaskContext this_task() {
  if (current_frame == nullptr) fail(Errc::invalid_argument, "this_task() is for the thread that runs a task");
  return TaskContext(*current_frame);
}

bool TaskContext::stop_requested() const noexcept { return frame_->stop_requested(); }
DeviceKind TaskContext::device() const noexcept { return frame_->device(); }
void* TaskContext::stream() const { return frame_->stream(); }

DeviceArray TaskContext::empty(const Shape& shape, DType dtype) const {
  if (frame_ != current_frame) fail(Errc::invalid_argument, "only a task's own thread can make a DeviceArray");
  auto lengths = checked_dims(shape);
  auto memory = frame_->allocate(product(lengths) * item_bytes(dtype));
  return detail::DeviceAccess::device_array({std::move(lengths), dtype, device(), std::move(memory), true});
}

DeviceArray TaskContext::to_device(const HostArray& values) const {
  auto array = empty(values.shape(), values.dtype());
  frame_->copy(detail::DeviceAccess::values(array).memory.start, detail::HostAccess::values(values).memory.get(),
               values.size() * item_bytes(values.dtype()));
  return array;
}

}  // namespace shoal
