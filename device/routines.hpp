#pragma once

#include "device/device.hpp"

namespace shoal {

struct RoutineCall {
  std::span<const std::int64_t> arguments;
  Bytes output;
  std::span<const Bytes> inputs;
};

// Checks the call's arguments against its buffers, and starts it.
void run_routine(Device& device, const Routine& routine, const RoutineCall& call);

}  // namespace shoal
