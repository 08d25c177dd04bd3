// The kernel that runs a Program. NVRTC compiles it after map_block.cuh or reduce_block.cuh.

struct Arguments {
  unsigned long scalars[scalar_slots];
  // Pieces from the front, each followed by its mirror if the kernel has those, and their walks from the back.
  long words[argument_words - scalar_slots];
};

// The grid has a row of blocks for each piece, or piece and mirror, as long as the longest needs.
extern "C" __global__ void __launch_bounds__(threads, min_blocks) fused(const __grid_constant__ Arguments arguments) {
#if __CUDA_ARCH__ >= 900
  // The next kernel may move in while this one ends, as this one has. It then waits here for all that came before.
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  const Piece& piece = reinterpret_cast<const Piece*>(arguments.words)[mirrored ? 2 * blockIdx.y : blockIdx.y];
  const Piece& mirror = (&piece)[mirrored ? 1 : 0];
  if (blockIdx.x >= piece.walk().kept_tiles * piece.walk().segments) return;
  run_block(piece, mirror, arguments.scalars);
}
