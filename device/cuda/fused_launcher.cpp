#include "device/cuda/fused_launcher.hpp"

#include "device/cuda/nvrtc.hpp"

namespace shoal::cuda {

// Loading the compiler takes longer than a first call with cached kernels, so it starts at once.
FusedLauncher::FusedLauncher(int architecture)
    : architecture_(architecture),
      on_disk_(KernelCache::default_folder()),
      compiler_(std::async(std::launch::async, describe_compiler)) {}

std::vector<char> FusedLauncher::cubin_of(const std::string& source) const {
  const auto key = fmt::format("{}\nsm_{}\n{}", compiler_.get(), architecture_, source);
  if (auto cached = on_disk_.find(key)) return std::move(*cached);
  auto cubin = compile(source, architecture_);
  on_disk_.store(key, cubin);
  return cubin;
}

std::vector<PreparedCall> FusedLauncher::prepare(const Program& program, std::span<const Piece> pieces) {
  auto& by_layout = kernels_[encode(Program{program.instructions, program.reduction})];
  std::vector<PreparedCall> calls;
  for (auto& call : plan_calls(program, pieces)) {
    auto& kernel = by_layout[call.layout];
    if (!kernel.cubin.valid()) {
      kernel.cubin = std::async(std::launch::async, &FusedLauncher::cubin_of, this, fused_source(program, call.layout));
    }
    calls.push_back({&kernel, std::move(call)});
  }
  return calls;
}

void FusedLauncher::launch(PreparedCall& prepared, cudaStream_t stream) {
  auto& kernel = *prepared.kernel;
  auto& call = prepared.call;
  if (kernel.entry == nullptr) {
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, kernel.cubin.get().data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "load a kernel");
    kernel.library.reset(library);
    check(cudaLibraryGetKernel(&kernel.entry, library, "fused"), "find a kernel");
  }
  void* arguments = call.arguments.data();
  const dim3 grid(static_cast<unsigned>(call.blocks), static_cast<unsigned>(call.grid_rows()));
  check(cudaLaunchKernel(kernel.entry, grid, dim3(256), &arguments, 0, stream), "launch a kernel");
}

}  // namespace shoal::cuda
