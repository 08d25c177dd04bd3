// One kernel sorts tiles, each of which is several short lines or a part of a long one. Then each pass of another
// merges neighbouring runs of the long lines.
#include "routines/sort/merge_tile.cuh"

#include <algorithm>
#include <bit>
#include <limits>

namespace shoal {
namespace {

template <class Key>
struct Pass {
  std::int64_t lines;
  int length;
  int run;  // the length of the runs that a pass makes in a tile, or that it merges
  Key last_key;
  const Key* from_keys;
  const std::uint32_t* from_positions;
  Key* to_keys;
  std::uint32_t* to_positions;

  __host__ __device__ int tiles_of_line() const { return (length - 1) / sorted_tile_length + 1; }
};

// Each line is filled up to a whole run with keys that stay behind its own.
template <class Key>
__global__ void __launch_bounds__(threads_per_block, 3) sort_tiles(const Pass<Key> pass) {
  using Tile = MergeTile<Key>;
  const int shift = __ffs(pass.run) - 1;
  const auto first_line = std::int64_t{blockIdx.x / pass.tiles_of_line()} * (sorted_tile_length >> shift);
  const int start = blockIdx.x % pass.tiles_of_line() * sorted_tile_length;
  const auto position = [=](int slot) { return start + (slot & (pass.run - 1)); };
  const auto place = [=](int slot) {
    const auto line = first_line + (slot >> shift);
    return line < pass.lines && position(slot) < pass.length ? line * pass.length + position(slot) : -1;
  };
  Tile::template load<Key>([=](int slot) { return place(slot) >= 0 ? pass.from_keys[place(slot)] : pass.last_key; });
  Tile tile;
#pragma unroll
  for (int i = 0; i < Tile::per_thread; ++i) {
    tile.keys[i] = Tile::template slot<Key>(Tile::first_slot() + i);
    tile.positions[i] = position(Tile::first_slot() + i);
  }
  tile.sort_own();
  for (int run = Tile::per_thread; run < pass.run; run *= 2) {
    Tile::share(tile.keys);
    const int first = Tile::first_slot() & -(2 * run);
    tile.merge(first, first + run, first + 2 * run, Tile::first_slot() - first, [&] { Tile::share(tile.positions); });
  }
  tile.store(pass.to_keys, pass.to_positions, place);
}

// How many of the first `rank` elements of a merge come from its left run. A warp tries 32 answers at once.
template <class Key>
__device__ int taken_from_left(const Key* left, int left_length, int right_length, int rank) {
  int low = max(0, rank - right_length);
  for (int high = min(rank, left_length); low < high;) {
    const int step = (high - low + 31) / 32;
    const int tried = low + threadIdx.x % 32 * step;
    const bool is_taken = tried < high && !comes_before(left[left_length + rank - 1 - tried], left[tried]);
    const int taken = __popc(__ballot_sync(~0U, is_taken));
    high = min(high, low + taken * step);
    if (taken > 0) low += (taken - 1) * step + 1;
  }
  return low;
}

template <class Key>
__global__ void __launch_bounds__(threads_per_block, 3) merge_runs(const Pass<Key> pass) {
  using Tile = MergeTile<Key>;
  __shared__ int splits[2];  // NOLINT(modernize-avoid-c-arrays)
  const int start = blockIdx.x % pass.tiles_of_line() * sorted_tile_length;
  const int rank = start & (2 * pass.run - 1);
  const int rest = pass.length - (start - rank);
  const auto pair = std::int64_t{blockIdx.x / pass.tiles_of_line()} * pass.length + start - rank;
  const int left_length = min(pass.run, rest);
  const int count = min(sorted_tile_length, rest - rank);
  if (threadIdx.x < 64) {
    const int split = taken_from_left(pass.from_keys + pair, left_length, min(pass.run, rest - left_length),
                                      rank + threadIdx.x / 32 * count);
    if (threadIdx.x % 32 == 0) splits[threadIdx.x / 32] = split;
  }
  __syncthreads();
  const int middle = splits[1] - splits[0];
  const auto source = [=, left = splits[0], right = left_length + rank - splits[1]](int slot) {
    slot = min(slot, count - 1);
    return pair + (slot < middle ? left : right) + slot;
  };
  Tile::template load<Key>([=](int slot) { return pass.from_keys[source(slot)]; });
  Tile tile;
  tile.merge(0, middle, count, min(Tile::first_slot(), count),
             [=] { Tile::template load<std::uint32_t>([=](int slot) { return pass.from_positions[source(slot)]; }); });
  tile.store(pass.to_keys, pass.to_positions, [=](int slot) { return slot < count ? pair + rank + slot : -1; });
}

}  // namespace

template <class Key>
void merge_sort(Device& device, const Key* input, const KeyLines<Key>& lines) {
  using Limits = std::numeric_limits<Key>;
  const auto length = static_cast<int>(lines.length);
  const int run = std::clamp<int>(std::bit_ceil<unsigned>(length), MergeTile<Key>::per_thread, sorted_tile_length);
  Pass<Key> pass{lines.lines, length, run, Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::max(), input};
  const auto blocks = ((lines.lines - 1) / (sorted_tile_length / run) + 1) * pass.tiles_of_line();
  const auto launch = [&](auto* kernel, int passes_after) {
    pass.to_keys = passes_after % 2 == 0 ? lines.keys.sorted : lines.keys.spare;
    pass.to_positions = passes_after % 2 == 0 ? lines.positions.sorted : lines.positions.spare;
    launch_kernel(device, reinterpret_cast<const void*>(kernel), blocks, &pass);
    pass.from_keys = pass.to_keys;
    pass.from_positions = pass.to_positions;
  };
  int passes = std::bit_width<unsigned>(pass.tiles_of_line() - 1);
  // A block reads all its tile before it writes, so the first kernel may work in place.
  launch(sort_tiles<Key>, passes);
  for (; passes > 0; pass.run *= 2) launch(merge_runs<Key>, --passes);
}

template void merge_sort(Device&, const float*, const KeyLines<float>&);
template void merge_sort(Device&, const double*, const KeyLines<double>&);
template void merge_sort(Device&, const std::int32_t*, const KeyLines<std::int32_t>&);
template void merge_sort(Device&, const std::int64_t*, const KeyLines<std::int64_t>&);
template void merge_sort(Device&, const std::uint32_t*, const KeyLines<std::uint32_t>&);
template void merge_sort(Device&, const std::uint64_t*, const KeyLines<std::uint64_t>&);

}  // namespace shoal
