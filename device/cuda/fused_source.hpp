#pragma once

#include "device/cuda/fused_layout.hpp"

#include <string>

namespace shoal::cuda {

// CUDA source without includes. Its kernel is named "fused".
std::string fused_source(const Program& program, const Layout& layout);

}  // namespace shoal::cuda
