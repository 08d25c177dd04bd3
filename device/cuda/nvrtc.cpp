#include "device/cuda/nvrtc.hpp"

#include "core/fail.hpp"
#include "core/shared_library.hpp"

#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include <array>
#include <memory>

namespace shoal::cuda {

#define SHOAL_NVRTC(function) library.find<decltype(function)>(#function)

std::vector<char> compile(const std::string& source, int architecture) {
  static const SharedLibrary library(fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000));
  const auto check = [](nvrtcResult status) {
    if (status != NVRTC_SUCCESS) fail(Errc::task_failed, "NVRTC failed: {}", SHOAL_NVRTC(nvrtcGetErrorString)(status));
  };

  nvrtcProgram program = nullptr;
  check(SHOAL_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "fused.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program, SHOAL_NVRTC(nvrtcDestroyProgram));

  // A contracted multiply-add would round differently from the same ops in separate kernels.
  const auto target = fmt::format("--gpu-architecture=sm_{}", architecture);
  const std::array options{target.c_str(), "--std=c++20", "--fmad=false", "--device-as-default-execution-space"};
  std::size_t size = 0;
  if (SHOAL_NVRTC(nvrtcCompileProgram)(program, options.size(), options.data()) != NVRTC_SUCCESS) {
    check(SHOAL_NVRTC(nvrtcGetProgramLogSize)(program, &size));
    std::vector<char> log(size + 1);
    check(SHOAL_NVRTC(nvrtcGetProgramLog)(program, log.data()));
    fail(Errc::task_failed, "NVRTC cannot compile a kernel for sm_{}: {}", architecture, log.data());
  }
  check(SHOAL_NVRTC(nvrtcGetCUBINSize)(program, &size));
  std::vector<char> cubin(size);
  check(SHOAL_NVRTC(nvrtcGetCUBIN)(program, cubin.data()));
  return cubin;
}

}  // namespace shoal::cuda
