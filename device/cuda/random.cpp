#include "device/cuda/random.hpp"

#include "device/cuda/check.hpp"
#include "device/cuda/random_kernel.hpp"
#include "device/tiling.hpp"

#include <algorithm>

namespace shoal::cuda {

void generate(const Draw& draw, std::span<const Piece> pieces, cudaStream_t stream) {
  RandomArguments arguments{.draw = draw};
  int piece_count = 0;
  int axis_count = 0;
  std::int64_t most_pairs = 0;
  const auto flush = [&] {
    if (piece_count > 0) check(launch_random(arguments, piece_count, most_pairs, stream), "launch a random kernel");
    piece_count = axis_count = 0;
    most_pairs = 0;
  };

  for (const auto& piece : pieces) {
    const auto [starts, length] = find_runs(piece);
    const auto rank = static_cast<int>(starts.axes.size());
    if (piece_count == RandomArguments::max_pieces || axis_count + rank > RandomArguments::max_axes) flush();
    // A run that starts at an odd position needs half of one more pair.
    const auto pairs_per_run = length / 2 + 1;
    arguments.pieces[piece_count++] = {.output = piece.views[0].data + piece.views[0].offset * item_bytes(draw.dtype),
                                       .first_position = piece.views[1].offset,
                                       .run_length = length,
                                       .pairs_per_run = pairs_per_run,
                                       .pairs = starts.size * pairs_per_run,
                                       .first_axis = axis_count,
                                       .rank = rank};
    for (const auto& axis : starts.axes) arguments.axes[axis_count++] = {axis.length, axis.strides[0], axis.strides[1]};
    most_pairs = std::max(most_pairs, starts.size * pairs_per_run);
  }
  flush();
}

}  // namespace shoal::cuda
