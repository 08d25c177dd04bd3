#include "cluster/nvml.hpp"

#include "core/fail.hpp"
#include "core/shared_library.hpp"

#include <array>

namespace shoal {

DriverFacts ask_driver() {
  DriverFacts facts;
  try {
    const SharedLibrary nvml("libnvidia-ml.so.1");
    if (const auto status = nvml.find<int()>("nvmlInit_v2")(); status != 0) {
      fail(Errc::unavailable, "NVML cannot start: {}", nvml.find<const char*(int)>("nvmlErrorString")(status));
    }
    std::array<char, 128> text{};
    nvml.find<int(char*, unsigned)>("nvmlSystemGetDriverVersion")(text.data(), text.size());
    facts.version = text.data();
    unsigned count = 0;
    nvml.find<int(unsigned*)>("nvmlDeviceGetCount_v2")(&count);
    for (unsigned index = 0; index < count; ++index) {
      void* gpu = nullptr;
      const bool named =
          nvml.find<int(unsigned, void**)>("nvmlDeviceGetHandleByIndex_v2")(index, &gpu) == 0 &&
          nvml.find<int(void*, char*, unsigned)>("nvmlDeviceGetName")(gpu, text.data(), text.size()) == 0;
      facts.gpu_names.emplace_back(named ? text.data() : "unknown");
    }
    nvml.find<int()>("nvmlShutdown")();
  } catch (const Error& error) {
    facts.problem = error.what();
  }
  return facts;
}

}  // namespace shoal
