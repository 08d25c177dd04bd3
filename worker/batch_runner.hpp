#pragma once

#include "device/device.hpp"
#include "worker/actions.hpp"

namespace shoal {

// Checks a batch's kernels and pieces, and starts it on the device: one launch for each kernel of each wave.
void run_batch(Device& device, const Batch& batch);

}  // namespace shoal
