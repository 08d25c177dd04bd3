#include "device/cpu/moves.hpp"

#include "core/ir/dtype_table.hpp"
#include "device/cpu/vectorised.hpp"

#include <algorithm>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace shoal::cpu {
namespace {

constexpr std::int64_t columns_ahead = 16;

template <class T>
[[gnu::always_inline]] inline void transpose_4x4(std::byte* to, std::int64_t to_pitch, const std::byte* from,
                                                 std::int64_t from_pitch) {
  using Four [[gnu::vector_size(4 * sizeof(T))]] = T;
  Four a;
  Four b;
  Four c;
  Four d;
  std::memcpy(&a, from, sizeof a);
  std::memcpy(&b, from + from_pitch, sizeof b);
  std::memcpy(&c, from + 2 * from_pitch, sizeof c);
  std::memcpy(&d, from + 3 * from_pitch, sizeof d);
  const Four even_ab = __builtin_shufflevector(a, b, 0, 4, 2, 6);
  const Four odd_ab = __builtin_shufflevector(a, b, 1, 5, 3, 7);
  const Four even_cd = __builtin_shufflevector(c, d, 0, 4, 2, 6);
  const Four odd_cd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
  a = __builtin_shufflevector(even_ab, even_cd, 0, 1, 4, 5);
  b = __builtin_shufflevector(odd_ab, odd_cd, 0, 1, 4, 5);
  c = __builtin_shufflevector(even_ab, even_cd, 2, 3, 6, 7);
  d = __builtin_shufflevector(odd_ab, odd_cd, 2, 3, 6, 7);
  std::memcpy(to, &a, sizeof a);
  std::memcpy(to + to_pitch, &b, sizeof b);
  std::memcpy(to + 2 * to_pitch, &c, sizeof c);
  std::memcpy(to + 3 * to_pitch, &d, sizeof d);
}

template <class T>
SHOAL_VECTORISED void transpose_items(std::byte* to, std::int64_t to_pitch, const std::byte* from,
                                      std::int64_t from_pitch, std::int64_t height, std::int64_t width) {
  constexpr std::int64_t item = sizeof(T);
  for (std::int64_t x = 0; x < std::min(columns_ahead, width); ++x) prefetch(from + x * from_pitch, height * item);
  for (std::int64_t x = 0; x < width; x += 8) {
    for (std::int64_t y = 0; y < height; y += 4) {
      // Each step asks for four lines, so that the requests are spread evenly.
      if (x + columns_ahead < width) {
        for (std::int64_t k = 0; k < 4; ++k)
          __builtin_prefetch(from + (x + columns_ahead + k + (y & 4)) * from_pitch + y * item, 0, 2);
      }
      for (const auto half : {x, x + 4}) {
        transpose_4x4<T>(to + y * to_pitch + half * item, to_pitch, from + half * from_pitch + y * item, from_pitch);
      }
    }
  }
}

template <class T>
SHOAL_VECTORISED void repeat_items(std::byte* to, const std::byte* from, std::int64_t count, std::int64_t times) {
  for (std::int64_t item = 0; item < count; ++item) {
    T value;
    std::memcpy(&value, from + item * sizeof value, sizeof value);
    auto* run = reinterpret_cast<T*>(to) + item * times;
#pragma omp simd
    for (std::int64_t i = 0; i < times; ++i) run[i] = value;
  }
}

}  // namespace

void repeat_each(std::byte* to, const std::byte* from, std::int64_t item_bytes, std::int64_t count,
                 std::int64_t times) {
  static_assert(max_item_bytes == sizeof(math::Complex<double>));
  if (item_bytes == 1) return repeat_items<std::uint8_t>(to, from, count, times);
  if (item_bytes == 2) return repeat_items<std::uint16_t>(to, from, count, times);
  if (item_bytes == 4) return repeat_items<std::uint32_t>(to, from, count, times);
  if (item_bytes == 8) return repeat_items<std::uint64_t>(to, from, count, times);
  repeat_items<math::Complex<double>>(to, from, count, times);
}

void fill(std::byte* to, std::uint64_t bits, std::int64_t item_bytes, std::int64_t count) {
  const std::array<std::uint64_t, max_item_bytes / sizeof bits> item{bits};
  repeat_each(to, reinterpret_cast<const std::byte*>(item.data()), item_bytes, 1, count);
}

void transpose(std::byte* to, std::int64_t to_pitch, const std::byte* from, std::int64_t from_pitch,
               std::int64_t item_bytes, std::int64_t height, std::int64_t width) {
  if (item_bytes == 8) return transpose_items<std::uint64_t>(to, to_pitch, from, from_pitch, height, width);
  transpose_items<std::uint32_t>(to, to_pitch, from, from_pitch, height, width);
}

void stream(std::byte* to, const std::byte* from, std::int64_t size_bytes) {
  std::int64_t at = 0;
#ifdef __x86_64__
  // Only whole lines.
  at = std::min(size_bytes, static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % cache_line_bytes));
  std::memcpy(to, from, static_cast<std::size_t>(at));
  for (const auto end = size_bytes - (size_bytes - at) % cache_line_bytes; at < end; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
#endif
  std::memcpy(to + at, from + at, static_cast<std::size_t>(size_bytes - at));
}

void end_streaming() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

}  // namespace shoal::cpu
