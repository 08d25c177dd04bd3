#pragma once

#include "device/cuda/check.hpp"
#include "device/cuda/fused_source.hpp"

#include <future>
#include <map>
#include <memory>

namespace shoal::cuda {

struct CompiledKernel {
  std::shared_future<std::vector<char>> cubin;
  std::unique_ptr<CUlib_st, Destroy<cudaLibraryUnload>> library{};
  cudaKernel_t entry = nullptr;
};

// One launch: up to a kernel's worth of pieces.
struct FusedCall {
  CompiledKernel* kernel = nullptr;
  Words arguments{};
  std::size_t pieces = 0;
  std::int64_t blocks = 0;  // of the largest piece
};

// Turns programs into launches, and keeps every kernel that it has compiled.
class FusedLauncher {
 public:
  explicit FusedLauncher(int architecture) : architecture_(architecture) {}

  // Starts to compile, in the background, the kernels that these calls lack.
  std::vector<FusedCall> prepare(const Program& program, std::span<const Piece> pieces);
  // Waits for the call's kernel if need be.
  static void launch(FusedCall& call, cudaStream_t stream);

 private:
  CompiledKernel& kernel_for(const Program& program, const Layout& layout);

  int architecture_;
  std::map<std::pair<Words, Layout>, CompiledKernel> kernels_;  // the words are the program without its scalars
};

}  // namespace shoal::cuda
