#include "device/cpu/philox.hpp"

#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace shoal::cpu {
namespace {

constexpr std::uint64_t low_half = 0xffffffff;

// `Word` has 64 bits, or is a vector of such. Only the low half of each counts, so the rounds mask nothing.
template <class Word, auto multiply_low_halves>
[[gnu::always_inline]] inline void block(std::uint64_t seed, std::uint64_t sequence, const Word& counter,
                                         std::size_t at, PhiloxBlocks& blocks) {
  Word x = counter;
  Word y = counter >> 32;
  Word z = Word{} + sequence;
  Word w = z >> 32;
#pragma GCC unroll 10
  for (std::uint64_t round = 0; round < 10; ++round) {
    multiply_low_halves(x, 0xD2511F53);
    multiply_low_halves(z, 0xCD9E8D57);
    const Word next_x = (z >> 32) ^ y ^ (seed + round * 0x9E3779B9);
    const Word next_z = (x >> 32) ^ w ^ ((seed >> 32) + round * 0xBB67AE85);
    y = z;
    w = x;
    x = next_x;
    z = next_z;
  }
  const Word front = (x & low_half) | y << 32;
  const Word back = (z & low_half) | w << 32;
  std::memcpy(&blocks.front[at], &front, sizeof front);
  std::memcpy(&blocks.back[at], &back, sizeof back);
}

void multiply(std::uint64_t& word, std::uint64_t factor) { word = (word & low_half) * factor; }

#ifdef __x86_64__
// Compilers do not find this instruction for the scalar code, and their vectors are no faster than it.
using Four = std::uint64_t __attribute__((vector_size(32)));

[[gnu::target("avx2")]] void multiply_four(Four& words, std::int64_t factor) {
  words = reinterpret_cast<Four>(_mm256_mul_epu32(reinterpret_cast<__m256i>(words), _mm256_set1_epi64x(factor)));
}

[[gnu::target("avx2"), gnu::flatten]] std::size_t fill_fours(std::uint64_t seed, std::uint64_t sequence,
                                                             std::uint64_t first, std::size_t count,
                                                             PhiloxBlocks& blocks) {
  std::size_t done = 0;
  for (; done + 4 <= count; done += 4) {
    block<Four, multiply_four>(seed, sequence, Four{0, 1, 2, 3} + (first + done), done, blocks);
  }
  return done;
}

using Eight = std::uint64_t __attribute__((vector_size(64)));

[[gnu::target("avx512f")]] void multiply_eight(Eight& words, std::int64_t factor) {
  words = reinterpret_cast<Eight>(
      _mm512_maskz_mul_epu32(0xff, reinterpret_cast<__m512i>(words), _mm512_set1_epi64(factor)));
}

[[gnu::target("avx512f"), gnu::flatten]] std::size_t fill_eights(std::uint64_t seed, std::uint64_t sequence,
                                                                 std::uint64_t first, std::size_t count,
                                                                 PhiloxBlocks& blocks) {
  std::size_t done = 0;
  for (; done + 8 <= count; done += 8) {
    block<Eight, multiply_eight>(seed, sequence, Eight{0, 1, 2, 3, 4, 5, 6, 7} + (first + done), done, blocks);
  }
  return done;
}
#endif

}  // namespace

void philox(std::uint64_t seed, std::uint64_t sequence, std::uint64_t first_block, std::size_t count,
            PhiloxBlocks& blocks) {
  std::size_t done = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    done = fill_eights(seed, sequence, first_block, count, blocks);
  } else if (__builtin_cpu_supports("avx2")) {
    done = fill_fours(seed, sequence, first_block, count, blocks);
  }
#endif
  for (; done < count; ++done) block<std::uint64_t, multiply>(seed, sequence, first_block + done, done, blocks);
}

}  // namespace shoal::cpu
