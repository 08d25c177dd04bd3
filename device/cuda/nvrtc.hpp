#pragma once

#include <string>
#include <vector>

namespace shoal::cuda {

// Its version, its file and the options that it gets: all that shapes machine code, but for source and architecture.
std::string describe_compiler();

// Machine code for sm_<architecture>. Loads NVRTC on first use, needs no GPU, and may run on several threads at once.
std::vector<char> compile(const std::string& source, int architecture);

}  // namespace shoal::cuda
