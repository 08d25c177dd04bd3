#include "device/box_muller.hpp"
#include "device/cuda/random_kernel.hpp"
#include "device/variates.hpp"

#include <curand_kernel.h>

#include <type_traits>

namespace shoal::cuda {
namespace {

constexpr int threads = 256;
constexpr int pairs_per_thread = RandomArguments::pairs_per_thread;

template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T first, second;
};

// std::array is not for device code.
template <class T>
using PerPair = T[pairs_per_thread];  // NOLINT(modernize-avoid-c-arrays)

struct Block {
  std::uint64_t front, back;
};

__device__ Block philox_block(const Draw& draw, std::uint64_t block) {
  curandStatePhilox4_32_10_t state;
  curand_init(draw.seed, draw.sequence, block * 4, &state);
  const auto words = curand4(&state);
  return {join_words(words.x, words.y), join_words(words.z, words.w)};
}

// Pairs first, first + step, and so on.
template <class T, Distribution distribution>
__device__ void draw_pairs(const Draw& draw, std::uint64_t first, std::uint64_t step, PerPair<Pair<T>>& pairs) {
  const auto each = [](auto visit) {
#pragma unroll
    for (int i = 0; i < pairs_per_thread; ++i) visit(i);
  };
  if constexpr (distribution == Distribution::normal) {
    PerPair<Block> blocks;
    PerPair<SplitUnit> units;
    PerPair<Polar> polars;
    each([&](int i) { blocks[i] = philox_block(draw, first + i * step); });
    each([&](int i) { units[i] = split_unit(blocks[i].front); });
    each([&](int i) { polars[i] = to_polar(units[i], blocks[i].back); });
    each([&](int i) {
      const auto standard = to_normals(polars[i]);
      pairs[i] = {normal_variate<T>(draw, standard.first), normal_variate<T>(draw, standard.second)};
    });
  } else if constexpr (distribution == Distribution::uniform) {
    each([&](int i) {
      const auto block = philox_block(draw, first + i * step);
      pairs[i] = {uniform_variate<T>(draw, block.front), uniform_variate<T>(draw, block.back)};
    });
  } else {
    each([&](int i) {
      const auto even = philox_block(draw, 2 * (first + i * step));
      const auto odd = philox_block(draw, 2 * (first + i * step) + 1);
      pairs[i] = {integer_variate(draw, even.front, even.back), integer_variate(draw, odd.front, odd.back)};
    });
  }
}

template <class T, Distribution distribution>
__global__ void __launch_bounds__(threads) random_kernel(const __grid_constant__ RandomArguments arguments) {
  const auto& piece = arguments.pieces[blockIdx.y];
  const auto thread = std::uint64_t{blockIdx.x} * threads + threadIdx.x;
  if (thread >= static_cast<std::uint64_t>(piece.threads)) return;
  auto run = thread / static_cast<std::uint64_t>(piece.threads_per_run);
  const auto first_pair = static_cast<std::int64_t>(thread - run * piece.threads_per_run);

  auto* output = static_cast<T*>(piece.output);
  auto start = piece.first_position;
#pragma unroll 1
  for (int a = piece.rank - 1; a >= 0; --a) {
    const auto& axis = arguments.axes[piece.first_axis + a];
    const auto rest = a == 0 ? 0 : run / static_cast<std::uint64_t>(axis.length);
    const auto index = static_cast<std::int64_t>(run - rest * axis.length);
    output += index * axis.output_stride;
    start += index * axis.position_stride;
    run = rest;
  }

  // A thread's pairs lie in one run, so it divides once, and far enough apart that a warp writes one stretch.
  PerPair<Pair<T>> pairs;
  draw_pairs<T, distribution>(arguments.draw, (start >> 1) + first_pair, piece.threads_per_run, pairs);
  const bool aligned = reinterpret_cast<std::uintptr_t>(output - (start & 1)) % sizeof(Pair<T>) == 0;
#pragma unroll
  for (int i = 0; i < pairs_per_thread; ++i) {
    const auto at = 2 * (first_pair + i * piece.threads_per_run) - (start & 1);
    if (aligned && at >= 0 && at + 1 < piece.run_length) {
      *reinterpret_cast<Pair<T>*>(output + at) = pairs[i];
    } else {
      if (at >= 0 && at < piece.run_length) output[at] = pairs[i].first;
      if (at + 1 < piece.run_length) output[at + 1] = pairs[i].second;
    }
  }
}

template <class T>
auto* real_kernel(Distribution distribution) {
  return distribution == Distribution::normal ? random_kernel<T, Distribution::normal>
                                              : random_kernel<T, Distribution::uniform>;
}

}  // namespace

cudaError_t launch_random(const RandomArguments& arguments, int piece_count, std::int64_t most_threads,
                          cudaStream_t stream) {
  auto* kernel = random_kernel<std::int64_t, Distribution::integers>;
  if (arguments.draw.dtype == DType::float64) kernel = real_kernel<double>(arguments.draw.distribution);
  if (arguments.draw.dtype == DType::float32) kernel = real_kernel<float>(arguments.draw.distribution);
  const dim3 grid(static_cast<unsigned>((most_threads + threads - 1) / threads), piece_count);
  void* pointer = const_cast<RandomArguments*>(&arguments);
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, dim3(threads), &pointer, 0, stream);
}

}  // namespace shoal::cuda
