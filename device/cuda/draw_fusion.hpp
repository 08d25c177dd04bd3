#pragma once

#include "device/device.hpp"

namespace shoal::cuda {

// Lets programs draw the values of temporary draws themselves, and takes the pieces off those draws. It does so only
// where one launch is the sole reader, draws at most two views, and then computes each value about once.
void fuse_draws(std::span<Launch> launches);

}  // namespace shoal::cuda
