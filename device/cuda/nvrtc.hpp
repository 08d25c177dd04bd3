#pragma once

#include <string>
#include <vector>

namespace shoal::cuda {

// Machine code for sm_<architecture>. Loads NVRTC on first use, needs no GPU, and may run on several threads at once.
std::vector<char> compile(const std::string& source, int architecture);

}  // namespace shoal::cuda
