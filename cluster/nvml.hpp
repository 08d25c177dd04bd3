#pragma once

#include <string>
#include <vector>

namespace shoal {

struct DriverFacts {
  std::string version{};
  std::vector<std::string> gpu_names{};
  std::string problem{};  // why there are none, if the driver could not be asked
};

// Asks NVML, which is loaded on demand and creates no CUDA context.
DriverFacts ask_driver();

}  // namespace shoal
