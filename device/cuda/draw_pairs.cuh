// The values of a Draw on a GPU, for the precompiled kernels and for those that NVRTC compiles.
#pragma once

#include "device/box_muller.hpp"
#include "device/variates.hpp"

namespace shoal::cuda {

template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T first, second;
};

struct Block {
  std::uint64_t front, back;
};

// std::array is not for device code.
template <class T, int count>
using Several = T[count];  // NOLINT(modernize-avoid-c-arrays)

// The pairs with these numbers. philox(draw, number) gives a Block.
template <Distribution distribution, auto philox, class T, int count>
__device__ void draw_pairs(const Draw& draw, const Several<std::uint64_t, count>& numbers,
                           Several<Pair<T>, count>& pairs) {
  const auto each = [](auto visit) {
#pragma unroll
    for (int i = 0; i < count; ++i) visit(i);
  };
  if constexpr (distribution == Distribution::normal) {
    Several<Block, count> blocks;
    Several<SplitUnit, count> units;
    Several<Polar, count> polars;
    each([&](int i) { blocks[i] = philox(draw, numbers[i]); });
    each([&](int i) { units[i] = split_unit(blocks[i].front); });
    each([&](int i) { polars[i] = to_polar(units[i], blocks[i].back); });
    each([&](int i) {
      const auto standard = to_normals(polars[i]);
      pairs[i] = {normal_variate<T>(draw, standard.first), normal_variate<T>(draw, standard.second)};
    });
  } else if constexpr (distribution == Distribution::uniform) {
    each([&](int i) {
      const auto block = philox(draw, numbers[i]);
      pairs[i] = {uniform_variate<T>(draw, block.front), uniform_variate<T>(draw, block.back)};
    });
  } else {
    each([&](int i) {
      const auto even = philox(draw, 2 * numbers[i]);
      const auto odd = philox(draw, 2 * numbers[i] + 1);
      pairs[i] = {integer_variate(draw, even.front, even.back), integer_variate(draw, odd.front, odd.back)};
    });
  }
}

}  // namespace shoal::cuda
