#include "client/arrays/stored_grid.hpp"

#include "core/ir/dtype_table.hpp"

#include <algorithm>

namespace shoal {
namespace {

// Decoding takes far longer than arithmetic, so chunks are smaller than usual, and keep more threads busy.
constexpr std::int64_t usual_elements = automatic_chunk_elements / 4;
constexpr std::int64_t max_stored_chunks_of_a_task = 4096;
constexpr std::int64_t cell_bytes_of_one_piece = 1 << 20;
// Up to this many times the array may be decoded, where the user's chunks cut through stored ones.
constexpr double max_decoded = 2;

Dims within(Dims lengths, const Dims& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    lengths[axis] = std::clamp<std::int64_t>(shape[axis], 1, lengths[axis]);
  return lengths;
}

// Grows a unit, one axis at a time, towards the usual chunks of this shape.
Dims multiples_of(const Dims& unit, const Dims& shape, std::int64_t elements) {
  const auto usual = automatic_lengths(shape, elements);
  auto lengths = unit;
  while (true) {
    std::optional<std::size_t> shortest;
    const auto share = [&](std::size_t axis) {
      return static_cast<double>(lengths[axis]) / static_cast<double>(usual[axis]);
    };
    for (auto axis = shape.size(); axis-- > 0;) {
      const bool may_grow =
          lengths[axis] < shape[axis] &&
          product(lengths) / lengths[axis] <= elements / std::min(lengths[axis] + unit[axis], shape[axis]);
      if (may_grow && (!shortest || share(axis) < share(*shortest))) shortest = axis;
    }
    if (!shortest) break;
    lengths[*shortest] = std::min(lengths[*shortest] + unit[*shortest], shape[*shortest]);
  }
  // The same number of chunks, as equal as they can be.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 0)
      lengths[axis] = ceil_div(ceil_div(shape[axis], unit[axis]), ceil_div(shape[axis], lengths[axis])) * unit[axis];
  }
  return lengths;
}

Grid aligned_grid(const StoredSource& source, std::int64_t elements, std::int64_t largest_shard) {
  const auto& shape = source.shape;
  if (source.stored_chunk.empty()) return make_grid(shape, Shape(row_lengths(shape, elements)));
  auto unit = within(source.stored_chunk, shape);
  if (product(unit) < elements / max_stored_chunks_of_a_task) elements = product(unit) * max_stored_chunks_of_a_task;
  if (!source.shard.empty() && product(within(source.shard, shape)) <= largest_shard)
    unit = within(source.shard, shape);
  return make_grid(shape, Shape(multiples_of(unit, shape, elements)));
}

// How many times the array is decoded, if each chunk decodes the stored ones that it meets.
double times_decoded(const Grid& grid, const Dims& stored_chunk) {
  double times = 1;
  for (std::size_t axis = 0; axis < stored_chunk.size(); ++axis) {
    const auto& cuts = grid[axis];
    std::int64_t met = 0;
    for (std::int64_t chunk = 0; chunk < cuts.count(); ++chunk) {
      if (cuts.length(chunk) > 0)
        met += ceil_div(cuts.start(chunk + 1), stored_chunk[axis]) - cuts.start(chunk) / stored_chunk[axis];
    }
    times *= static_cast<double>(met) /
             static_cast<double>(std::max<std::int64_t>(ceil_div(cuts.length(), stored_chunk[axis]), 1));
  }
  return times;
}

}  // namespace

Dims row_lengths(const Dims& shape, std::int64_t elements) {
  Dims lengths(shape.size());
  for (auto axis = shape.size(); axis-- > 0;) {
    lengths[axis] = std::clamp<std::int64_t>(shape[axis], 1, std::max<std::int64_t>(elements, 1));
    elements /= lengths[axis];
  }
  return lengths;
}

Dims cell_of(const StoredSource& source) {
  if (!source.stored_chunk.empty()) return source.stored_chunk;
  return row_lengths(source.shape, cell_bytes_of_one_piece / item_bytes(source.routine.dtype));
}

Grid automatic_grid(const StoredSource& source) {
  return aligned_grid(source, usual_elements, automatic_chunk_elements);
}

Grid grid_for_reading(const StoredSource& source, const Grid& wanted) {
  if (times_decoded(wanted, source.stored_chunk) <= max_decoded) return wanted;
  // The user's chunks show how large a chunk may be.
  const auto elements = std::min(largest_chunk(wanted), usual_elements);
  return aligned_grid(source, elements, elements);
}

}  // namespace shoal
