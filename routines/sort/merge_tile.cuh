// The elements that a block of threads sorts or merges. Each thread holds some neighbours in its registers, and they
// pass between threads through shared memory.
#pragma once

#include "routines/base/gpu_launch.hpp"
#include "routines/base/order.hpp"
#include "routines/sort/gpu_sorts.hpp"

namespace shoal {

// NOLINTBEGIN(modernize-avoid-c-arrays)
template <class Key>
class MergeTile {
 public:
  static constexpr int per_thread = sorted_tile_length / threads_per_block;
  static constexpr bool has_positions = std::is_unsigned_v<Key>;

  Key keys[per_thread];
  std::uint32_t positions[per_thread];

  // Shared memory, which holds keys or positions. A gap after each thread's slots spreads them over the banks. A merge
  // may read a few slots past the end.
  template <class T>
  __device__ static T& slot(int index) {
    return reinterpret_cast<T*>(memory())[index + index / per_thread];
  }
  __device__ static int first_slot() { return threadIdx.x * per_thread; }

  // Fills the slots with read(index). Neighbouring threads read neighbouring elements.
  template <class T>
  __device__ static void load(auto read) {
    T values[per_thread];
#pragma unroll
    for (int i = 0; i < per_thread; ++i) values[i] = read(i * threads_per_block + threadIdx.x);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < per_thread; ++i) slot<T>(i * threads_per_block + threadIdx.x) = values[i];
    __syncthreads();
  }

  template <class T>
  __device__ static void share(const T (&values)[per_thread]) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < per_thread; ++i) slot<T>(first_slot() + i) = values[i];
    __syncthreads();
  }

  // place(index) is where a slot goes, or negative.
  __device__ void store(Key* to_keys, std::uint32_t* to_positions, auto place) const {
    store(keys, to_keys, place);
    if constexpr (has_positions) store(positions, to_positions, place);
  }

  // Only neighbours swap, which keeps equal keys in order.
  __device__ void sort_own() {
#pragma unroll 1
    for (int round = 0; round < per_thread / 2; ++round) {
#pragma unroll
      for (int i = 0; i < per_thread; i += 2) order_pair(i);
#pragma unroll
      for (int i = 1; i + 1 < per_thread; i += 2) order_pair(i);
    }
  }

  // The slots hold two sorted runs of keys, from `first` to `middle` and from there to `end`. The thread takes its
  // elements of their merge, from `rank` on. share_positions() must put the positions in the same slots.
  __device__ void merge(int first, int middle, int end, int rank, auto share_positions) {
    int low = max(0, rank - (end - middle));
    for (int high = min(rank, middle - first); low < high;) {
      const int half = (low + high) / 2;
      if (comes_before(slot<Key>(middle + rank - 1 - half), slot<Key>(first + half))) {
        high = half;
      } else {
        low = half + 1;
      }
    }
    int left = first + low;
    int right = middle + rank - low;
    Key left_key = slot<Key>(left);
    Key right_key = slot<Key>(right);
    int sources[per_thread];
#pragma unroll
    for (int i = 0; i < per_thread; ++i) {
      const bool takes_right = right < end && (left >= middle || comes_before(right_key, left_key));
      keys[i] = takes_right ? right_key : left_key;
      sources[i] = takes_right ? right++ : left++;
      const Key next = slot<Key>(sources[i] + 1);
      right_key = takes_right ? next : right_key;
      left_key = takes_right ? left_key : next;
    }
    if constexpr (has_positions) {
      share_positions();
#pragma unroll
      for (int i = 0; i < per_thread; ++i) positions[i] = slot<std::uint32_t>(sources[i]);
    }
  }

 private:
  __device__ static Key* memory() {
    __shared__ Key slots[sorted_tile_length + threads_per_block + 4 * per_thread];
    return slots;
  }

  __device__ void order_pair(int i) {
    const bool swaps = comes_before(keys[i + 1], keys[i]);
    swap_if(swaps, keys[i], keys[i + 1]);
    if constexpr (has_positions) swap_if(swaps, positions[i], positions[i + 1]);
  }

  template <class T>
  __device__ static void swap_if(bool swaps, T& a, T& b) {
    const T first = a;
    a = swaps ? b : a;
    b = swaps ? first : b;
  }

  template <class T>
  __device__ static void store(const T (&values)[per_thread], T* to, auto place) {
    share(values);
#pragma unroll 4
    for (int index = threadIdx.x; index < sorted_tile_length; index += threads_per_block) {
      if (const auto at = place(index); at >= 0) to[at] = slot<T>(index);
    }
  }
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace shoal
