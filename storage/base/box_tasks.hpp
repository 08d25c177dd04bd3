// The tasks that move one chunk between a device and a box of a stored array.
#pragma once

#include "routines/base/routine_call.hpp"
#include "storage/base/source.hpp"

namespace shoal {

class Device;

// The arguments of such a task. `cell` is the shape of the grid that its parts follow, and `own` is the format's.
Words box_arguments(const Box& box, const Dims& cell, const Words& own);

// Fills the output. After its arguments may come the cells that are read (core/ir/cell_marks.hpp), and the rest of the
// output is then left as it is.
void read_box(Device& device, const RoutineCall& call, OpenReader open);

// Gets the format's arguments, and the values of some whole cells of the task's box, which it must not change.
using WritePart = void (*)(const Routine& routine, std::span<const std::int64_t> arguments, const HostBox& values);

// Hands the one input to `write`, in one or more parts.
void write_box(Device& device, const RoutineCall& call, WritePart write);

}  // namespace shoal
