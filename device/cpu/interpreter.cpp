#include "device/cpu/interpreter.hpp"

#include "device/cpu/moves.hpp"
#include "device/cpu/reducer.hpp"

namespace shoal::cpu {
namespace {

// More than a core's own cache holds.
constexpr std::int64_t min_streamed_bytes = 4 << 20;

// Runs a program that has no reduction.
class Mapper {
 public:
  Mapper(const Program& program, std::int64_t capacity)
      : item_bytes_(item_bytes(program.dtype())), evaluator_(program, capacity) {}

  void run(const Walk& walk, const Walk* mirror) {
    for (std::int64_t kept = 0; kept < walk.tiling.kept_tiles(); ++kept) {
      const auto tile = walk.locate(kept, 0);
      if (mirror == &walk && tile.column < tile.row) continue;
      map(walk, tile);
      if (mirror == nullptr || (mirror == &walk && tile.column == tile.row)) continue;
      map(*mirror, {.row = tile.column, .column = tile.row, .height = tile.width, .width = tile.height});
    }
    end_streaming();
  }

 private:
  void map(const Walk& walk, const Tile& tile) {
    const auto output = walk.access.in_place(tile, 0, item_bytes_);
    // Ordinary stores to a square tile's rows would each wait for memory to be read.
    const bool streams =
        walk.tiling.transposed_views != 0 && product(walk.piece.shape) * item_bytes_ >= min_streamed_bytes;
    evaluator_.evaluate(walk.access, tile, streams ? Rows() : output, [&](const Tile& part, const std::byte* values) {
      if (output.data == nullptr) return walk.access.store(part, 0, item_bytes_, values, part.width);
      if (streams) stream(output.row(part.row - tile.row), values, part.width * item_bytes_);
    });
  }

  std::int64_t item_bytes_;
  Evaluator evaluator_;
};

// A piece goes tile by tile with its mirror, if that is itself or the next, so that their inputs are read from memory
// once.
template <class Runner>
void run_pieces(const Program& program, std::span<const Piece> pieces) {
  std::optional<Runner> runner;
  std::int64_t capacity = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Walk walk(pieces[i]);
    if (walk.capacity() > capacity) runner.emplace(program, capacity = walk.capacity());
    const auto* mirror = walk.is_mirrored_by(walk) ? &walk : nullptr;
    std::optional<Walk> next;
    if (mirror == nullptr && walk.tiling.transposed_views != 0 && i + 1 < pieces.size() &&
        walk.is_mirrored_by(next.emplace(pieces[i + 1]))) {
      mirror = &*next;
      ++i;
    }
    runner->run(walk, mirror);
  }
}

}  // namespace

void interpret(const Program& program, std::span<const Piece> pieces) {
  program.reduction ? run_pieces<Reducer>(program, pieces) : run_pieces<Mapper>(program, pieces);
}

}  // namespace shoal::cpu
