#pragma once

#include <array>
#include <cstdint>

namespace shoal::cpu {

// The four words of each block: the first two in `front` and the last two in `back`, the earlier in the low bits.
struct PhiloxBlocks {
  static constexpr std::size_t capacity = 512;

  std::array<std::uint64_t, capacity> front, back;
};

// Consecutive blocks of Philox4x32-10 (Salmon et al., SC11), with key and counter laid out as cuRAND lays out seed,
// subsequence and offset.
void philox(std::uint64_t seed, std::uint64_t sequence, std::uint64_t first_block, std::size_t count,
            PhiloxBlocks& blocks);

}  // namespace shoal::cpu
