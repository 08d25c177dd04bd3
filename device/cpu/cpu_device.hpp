#pragma once

#include "device/device.hpp"

namespace shoal::cpu {

std::unique_ptr<Device> open();

}  // namespace shoal::cpu
