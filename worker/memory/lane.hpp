#pragma once

#include <cstdint>

namespace shoal {

// A queue of work on the device, with a thread and a stream of its own. Lanes do not wait for each other.
using Lane = std::uint8_t;

// A run has one of the first lanes for its kernels. Each of those has a few more beside it, for tasks that use files.
inline constexpr Lane kernel_lanes = 16;
inline constexpr Lane file_lanes_each = 4;
inline constexpr Lane max_lanes = kernel_lanes * (1 + file_lanes_each);

constexpr Lane file_lane(Lane kernel_lane, Lane index) {
  return static_cast<Lane>(kernel_lanes + kernel_lane * file_lanes_each + index);
}

}  // namespace shoal
