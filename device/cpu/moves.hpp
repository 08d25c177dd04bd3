// Moves of memory that a plain loop makes slowly.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shoal::cpu {

constexpr bool can_transpose(std::int64_t item_bytes) { return item_bytes == 4 || item_bytes == 8; }

inline constexpr std::int64_t cache_line_bytes = 64;

// A tile's runs are too short and too many for the hardware to foresee, so each asks for one further on.
inline void prefetch(const std::byte* start, std::int64_t size_bytes) {
  for (std::int64_t at = 0; at < size_bytes; at += cache_line_bytes) __builtin_prefetch(start + at, 0, 2);
}

// Packs `height` rows of `width` items of 4 or 8 bytes, both multiples of 8, from columns that are each contiguous and
// start `from_pitch` bytes apart. The rows start `to_pitch` bytes apart.
void transpose(std::byte* to, std::int64_t to_pitch, const std::byte* from, std::int64_t from_pitch,
               std::int64_t item_bytes, std::int64_t height, std::int64_t width);

// Writes `count` items, each the scalar that has these bits (core/base/bits.hpp).
void fill(std::byte* to, std::uint64_t bits, std::int64_t item_bytes, std::int64_t count);
// Writes each of `count` items `times` in a row.
void repeat_each(std::byte* to, const std::byte* from, std::int64_t item_bytes, std::int64_t count, std::int64_t times);

// Copies past the caches, which saves reading the memory first. Other threads see it after end_streaming().
void stream(std::byte* to, const std::byte* from, std::int64_t size_bytes);
void end_streaming();

}  // namespace shoal::cpu
