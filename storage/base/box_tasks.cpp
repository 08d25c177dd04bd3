#include "storage/base/box_tasks.hpp"

#include "core/ir/cell_marks.hpp"
#include "core/ir/dtype_table.hpp"
#include "device/device.hpp"

#include <algorithm>

namespace shoal {
namespace {

// A GPU's chunk passes through host memory in slabs of about this size, since no memory limit counts that buffer.
constexpr std::int64_t staged_bytes = 16 << 20;

struct BoxTask {
  HostBox chunk;  // on a GPU, its data is not the host's
  Dims cell;
  std::span<const std::int64_t> own;
  std::span<const std::int64_t> marks;
};

BoxTask check_box_task(const RoutineCall& call, Bytes bytes) {
  WordReader reader(call.arguments);
  const auto rank = reader.next_up_to(max_rank);
  BoxTask task{.chunk = {.item_bytes = item_bytes(call.routine.dtype)}, .cell = {}, .own = {}, .marks = {}};
  auto& box = task.chunk.box;
  for (auto* dims : {&box.start, &box.shape, &task.cell}) {
    while (dims->size() < rank) dims->push_back(static_cast<std::int64_t>(reader.next_up_to(max_elements)));
  }
  require_of_call(std::ranges::count(task.cell, 0) == 0);
  task.own = reader.take(reader.next_up_to(call.arguments.size()));
  task.marks = call.arguments.subspan(2 + 3 * rank + task.own.size());
  task.chunk.data = sized(bytes, box.shape, call.routine.dtype);
  return task;
}

// Cuts the box along its first axis, between cells.
std::vector<Box> slabs_of(const BoxTask& task) {
  const auto& box = task.chunk.box;
  if (box.shape.empty()) return {box};
  const auto row_bytes = product(box.shape) / box.shape[0] * task.chunk.item_bytes;
  const auto rows = std::max<std::int64_t>(staged_bytes / row_bytes / task.cell[0], 1) * task.cell[0];
  std::vector<Box> slabs;
  for (auto row = box.start[0], end = row + box.shape[0]; row < end; row += slabs.back().shape[0]) {
    auto& slab = slabs.emplace_back(box);
    slab.start[0] = row;
    slab.shape[0] = std::min(row / task.cell[0] * task.cell[0] + rows, end) - row;
  }
  return slabs;
}

// Gives `visit` host memory for each slab of a GPU's chunk, and the slab's bytes on the GPU.
void stage_slabs(Device& device, const BoxTask& task, const std::function<void(const HostBox&, Bytes)>& visit) {
  const auto slabs = slabs_of(task);
  const auto bytes_of = [&](const Box& slab) { return product(slab.shape) * task.chunk.item_bytes; };
  const auto staging = device.allocate_staging(bytes_of(std::ranges::max(slabs, {}, bytes_of)));
  for (const auto& slab : slabs)
    visit({staging.get(), slab, task.chunk.item_bytes}, Bytes(task.chunk.at(slab.start), bytes_of(slab)));
}

// Kernels take a bool to be 0 or 1.
void normalise_bools(const HostBox& into, Box part) {
  for (std::size_t axis = 0; axis < part.start.size(); ++axis) part.start[axis] -= into.box.start[axis];
  for_each_run(into.box.shape, part, 1, [&](std::int64_t first, std::int64_t /*packed*/, std::size_t count) {
    for (auto& value : Bytes(into.data + first, count)) value = std::min(value, std::byte{1});
  });
}

// Returns false if none of the parts meets `into`.
bool read_parts(BoxReader& reader, std::span<const Box> wanted, const HostBox& into, DType dtype) {
  std::vector<Box> parts;
  for (const auto& each : wanted) {
    if (auto part = intersection(each, into.box); product(part.shape) > 0) parts.push_back(std::move(part));
  }
  if (parts.empty()) return false;
  reader.read(parts, into);
  for (const auto& part : parts) {
    if (dtype == DType::boolean) normalise_bools(into, part);
  }
  return true;
}

}  // namespace

Words box_arguments(const Box& box, const Dims& cell, const Words& own) {
  Words words{std::ssize(box.shape)};
  for (const auto* dims : {&box.start, &box.shape, &cell}) words.insert(words.end(), dims->begin(), dims->end());
  words.push_back(std::ssize(own));
  words.insert(words.end(), own.begin(), own.end());
  return words;
}

void read_box(Device& device, const RoutineCall& call, OpenReader open) {
  const auto task = check_box_task(call, call.output);
  if (call.output.empty()) return;
  const auto& box = task.chunk.box;
  const auto wanted = task.marks.empty() ? std::vector{box} : CellMarks(box, task.cell, task.marks).parts();
  const auto reader = open(call.routine, box, task.own);
  if (device.info().kind == DeviceKind::cpu) {
    read_parts(*reader, wanted, task.chunk, call.routine.dtype);
  } else {
    stage_slabs(device, task, [&](const HostBox& staged, Bytes on_gpu) {
      if (!read_parts(*reader, wanted, staged, call.routine.dtype)) return;
      device.copy(on_gpu.data(), staged.data, std::ssize(on_gpu));
      device.finish();
    });
  }
  reader->finish();
}

void write_box(Device& device, const RoutineCall& call, WritePart write) {
  require_of_call(call.inputs.size() == 1);
  const auto task = check_box_task(call, call.inputs[0]);
  if (call.inputs[0].empty()) return;
  if (device.info().kind == DeviceKind::cpu) return write(call.routine, task.own, task.chunk);
  stage_slabs(device, task, [&](const HostBox& staged, Bytes on_gpu) {
    device.copy(staged.data, on_gpu.data(), std::ssize(on_gpu));
    device.finish();
    write(call.routine, task.own, staged);
  });
}

}  // namespace shoal
