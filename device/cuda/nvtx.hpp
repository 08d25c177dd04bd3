#pragma once

#include <string>

namespace shoal {

// Whether a tool such as Nsight Systems is collecting this process's NVTX ranges.
bool profiler_attached();

// Names what this thread does while the range lasts. Nsight projects it onto the kernels that are launched in it.
class NvtxRange {
 public:
  explicit NvtxRange(const std::string& name);
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
  ~NvtxRange();
};

}  // namespace shoal
