#include "device/cuda/fused_launcher.hpp"

#include "device/cuda/nvrtc.hpp"

#include <bit>
#include <limits>

namespace shoal::cuda {

CompiledKernel& FusedLauncher::kernel_for(const Program& program, const Layout& layout) {
  std::pair key{encode(Program{program.instructions, program.reduction}), layout};
  if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  auto cubin = std::async(std::launch::async, compile, fused_source(program, layout), architecture_);
  return kernels_.emplace(std::move(key), CompiledKernel{.cubin = cubin.share()}).first->second;
}

std::vector<FusedCall> FusedLauncher::prepare(const Program& program, std::span<const Piece> pieces) {
  const auto types = view_types(program);
  std::vector<FusedCall> calls;
  // Every piece of a call gets as many blocks as the largest, so only pieces of a like size share one.
  std::map<std::pair<Layout, int>, std::size_t> open_calls;
  for (const auto& piece : pieces) {
    const auto tiling = tile(piece);
    const auto layout = layout_of(program, piece, tiling);
    const auto blocks = tiling.kept_tiles() * piece.segments;
    if (blocks > std::numeric_limits<int>::max()) fail(Errc::task_failed, "a chunk is too large for one kernel launch");
    const auto size_class = std::bit_width(static_cast<std::uint64_t>(blocks) / 16) / 2;

    auto [open, is_new] = open_calls.try_emplace({layout, size_class}, calls.size());
    if (is_new || calls[open->second].pieces == layout.piece_slots()) {
      auto* kernel = is_new ? &kernel_for(program, layout) : calls[open->second].kernel;
      open->second = calls.size();
      auto& arguments = calls.emplace_back(FusedCall{.kernel = kernel}).arguments;
      // The launch copies the whole of the kernel's Arguments, used or not.
      arguments.reserve(layout.scalar_slots + layout.piece_slots() * layout.piece_words());
      arguments.assign(program.scalars.begin(), program.scalars.end());
      arguments.resize(layout.scalar_slots);
    }
    auto& call = calls[open->second];
    append_piece(call.arguments, piece, tiling, types);
    call.blocks = std::max(call.blocks, blocks);
    ++call.pieces;
  }
  for (auto& call : calls) call.arguments.resize(call.arguments.capacity());
  return calls;
}

void FusedLauncher::launch(FusedCall& call, cudaStream_t stream) {
  auto& kernel = *call.kernel;
  if (kernel.entry == nullptr) {
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, kernel.cubin.get().data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "load a kernel");
    kernel.library.reset(library);
    check(cudaLibraryGetKernel(&kernel.entry, library, "fused"), "find a kernel");
  }
  void* arguments = call.arguments.data();
  const dim3 grid(static_cast<unsigned>(call.blocks), static_cast<unsigned>(call.pieces));
  check(cudaLaunchKernel(kernel.entry, grid, dim3(256), &arguments, 0, stream), "launch a kernel");
}

}  // namespace shoal::cuda
