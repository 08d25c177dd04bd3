#pragma once

#include "device/device.hpp"

namespace shoal::cuda {

std::unique_ptr<Device> open(const std::string& id);

}  // namespace shoal::cuda
