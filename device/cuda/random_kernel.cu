#include "device/cuda/random_kernel.hpp"
#include "device/variates.hpp"

#include <curand_kernel.h>

#include <type_traits>

namespace shoal::cuda {
namespace {

constexpr int threads = 256;
constexpr int pairs_per_thread = 4;

template <class T>
struct Pair {
  T first, second;
};

template <class T, Distribution distribution>
__device__ Pair<T> draw_pair(const Draw& draw, std::uint64_t pair) {
  curandStatePhilox4_32_10_t state;
  curand_init(draw.seed, draw.sequence, pair * (distribution == Distribution::integers ? 8 : 4), &state);
  if constexpr (distribution == Distribution::normal) {
    const auto standard = curand_normal2_double(&state);
    return {normal_variate<T>(draw, standard.x), normal_variate<T>(draw, standard.y)};
  } else if constexpr (distribution == Distribution::uniform) {
    const auto bits = curand4(&state);
    return {uniform_variate<T>(draw, join_words(bits.x, bits.y)), uniform_variate<T>(draw, join_words(bits.z, bits.w))};
  } else {
    const auto first = curand4(&state);
    const auto second = curand4(&state);
    return {integer_variate(draw, join_words(first.x, first.y), join_words(first.z, first.w)),
            integer_variate(draw, join_words(second.x, second.y), join_words(second.z, second.w))};
  }
}

template <class T, Distribution distribution>
__global__ void __launch_bounds__(threads) random_kernel(const __grid_constant__ RandomArguments arguments) {
  const auto& piece = arguments.pieces[blockIdx.y];
  const auto pairs_per_run = static_cast<std::uint64_t>(piece.pairs_per_run);
  for (int i = 0; i < pairs_per_thread; ++i) {
    const auto item = (std::uint64_t{blockIdx.x} * pairs_per_thread + i) * threads + threadIdx.x;
    if (item >= static_cast<std::uint64_t>(piece.pairs)) return;
    auto run = static_cast<std::int64_t>(item / pairs_per_run);
    const auto pair_in_run = static_cast<std::int64_t>(item % pairs_per_run);

    auto* output = static_cast<T*>(piece.output);
    auto start = piece.first_position;
    for (int a = piece.rank - 1; a >= 0; --a) {
      const auto& axis = arguments.axes[piece.first_axis + a];
      const auto index = a == 0 ? run : run % axis.length;
      if (a > 0) run /= axis.length;
      output += index * axis.output_stride;
      start += index * axis.position_stride;
    }

    const auto at = 2 * pair_in_run - (start & 1);
    if (at >= piece.run_length) continue;
    const auto pair = draw_pair<T, distribution>(arguments.draw, (start >> 1) + pair_in_run);
    if (at >= 0) output[at] = pair.first;
    if (at + 1 < piece.run_length) output[at + 1] = pair.second;
  }
}

template <class T>
auto* real_kernel(Distribution distribution) {
  return distribution == Distribution::normal ? random_kernel<T, Distribution::normal>
                                              : random_kernel<T, Distribution::uniform>;
}

}  // namespace

cudaError_t launch_random(const RandomArguments& arguments, int piece_count, std::int64_t most_pairs,
                          cudaStream_t stream) {
  auto* kernel = random_kernel<std::int64_t, Distribution::integers>;
  if (arguments.draw.dtype == DType::float64) kernel = real_kernel<double>(arguments.draw.distribution);
  if (arguments.draw.dtype == DType::float32) kernel = real_kernel<float>(arguments.draw.distribution);
  constexpr int pairs_per_block = threads * pairs_per_thread;
  const dim3 grid(static_cast<unsigned>((most_pairs + pairs_per_block - 1) / pairs_per_block), piece_count);
  void* pointer = const_cast<RandomArguments*>(&arguments);
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, dim3(threads), &pointer, 0, stream);
}

}  // namespace shoal::cuda
