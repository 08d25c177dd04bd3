#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

// A scalar travels in the low bytes of a 64-bit word. Of a complex128, a word holds the real part, and the rest is
// zero.
namespace shoal {

static_assert(std::endian::native == std::endian::little);

template <class T>
inline constexpr std::size_t bytes_in_word = sizeof(T) < sizeof(std::uint64_t) ? sizeof(T) : sizeof(std::uint64_t);

template <class T>
std::uint64_t to_bits(T value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, bytes_in_word<T>);
  return bits;
}

template <class T>
T from_bits(std::uint64_t bits) {
  T value{};
  std::memcpy(&value, &bits, bytes_in_word<T>);
  return value;
}

}  // namespace shoal
