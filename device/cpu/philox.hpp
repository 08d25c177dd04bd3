#pragma once

#include <cstdint>

namespace shoal::cpu {

struct PhiloxBlock {
  std::uint32_t x, y, z, w;
};

// Philox4x32-10 (Salmon et al., SC11), with key and counter laid out as cuRAND lays out seed, subsequence and offset.
inline PhiloxBlock philox(std::uint64_t seed, std::uint64_t sequence, std::uint64_t block) {
  const auto low = [](std::uint64_t word) { return static_cast<std::uint32_t>(word); };
  const auto high = [](std::uint64_t word) { return static_cast<std::uint32_t>(word >> 32); };
  PhiloxBlock state{low(block), high(block), low(sequence), high(sequence)};
#pragma GCC unroll 10
  for (std::uint32_t round = 0; round < 10; ++round) {
    const auto first = std::uint64_t{0xD2511F53} * state.x;
    const auto second = std::uint64_t{0xCD9E8D57} * state.z;
    state = {high(second) ^ state.y ^ (low(seed) + round * 0x9E3779B9), low(second),
             high(first) ^ state.w ^ (high(seed) + round * 0xBB67AE85), low(first)};
  }
  return state;
}

}  // namespace shoal::cpu
