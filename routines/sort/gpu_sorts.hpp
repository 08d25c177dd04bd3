// A GPU's two stable sorts. CUB's radix sort takes one line at a time, so it gets the long ones. A merge sort takes all
// lines at once.
#pragma once

#include "routines/base/workspace.hpp"

namespace shoal {

// A block of threads sorts so many elements without a second buffer.
inline constexpr int sorted_tile_length = 4096;

// An estimate of the bytes that a sort takes from its workspace, with the padding of four buffers.
constexpr std::int64_t gpu_sort_overhead(std::int64_t length) { return length / 2 + (16 << 10); }

// Two buffers, between which a sort goes back and forth. It swaps them so that `sorted` ends with its result.
template <class T>
struct SortBuffers {
  T* sorted = nullptr;
  T* spare = nullptr;
};

template <class Key>
struct KeyLines {
  std::int64_t lines, length;
  SortBuffers<Key> keys;
  SortBuffers<std::uint32_t> positions{};  // within the line; only for unsigned keys
  int key_bits = 8 * sizeof(Key);          // above which all are zero

  bool suits_radix_sort() const { return length >= 1 << 20 || (lines == 1 && length > 16 * sorted_tile_length); }
};

// Both are there for std::uint32_t and std::uint64_t with positions, and for the types of visit_sorted() without.

// Reads `input`, which may be one of the buffers, and leaves its result in the buffers that are `sorted` now.
template <class Key>
void merge_sort(Device& device, const Key* input, const KeyLines<Key>& lines);
// Reads `keys.sorted` and `positions.sorted`. Every NaN must be positive.
template <class Key>
void radix_sort(Device& device, Workspace& workspace, KeyLines<Key>& lines);

// Sorts the unsigned keys in `keys.sorted`, and finds their positions.
template <class Key>
void sort_with_positions(Device& device, Workspace& workspace, KeyLines<Key>& lines);

}  // namespace shoal
