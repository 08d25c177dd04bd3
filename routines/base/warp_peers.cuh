// A lane's peers are the lanes of its warp that have the same label, itself among them. The whole warp calls these.
#pragma once

namespace shoal {

inline constexpr unsigned lanes_per_warp = 32;
inline constexpr unsigned all_lanes = ~0U;

__device__ inline unsigned own_lane() { return threadIdx.x % lanes_per_warp; }
__device__ inline unsigned lower_lanes() { return (1U << own_lane()) - 1; }

// NOLINTBEGIN(modernize-avoid-c-arrays)

// Finds a mask of peers for each of several labels, which are below 2^bits. A vote on each bit takes the same time for
// any labels, whereas __match_any_sync slows down with every distinct one.
template <int count>
__device__ void find_peers(const unsigned (&labels)[count], int bits, unsigned (&peers)[count]) {
#pragma unroll
  for (int i = 0; i < count; ++i) peers[i] = all_lanes;
#pragma unroll 1
  for (int bit = 0; bit < bits; ++bit) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const bool is_set = (labels[i] & 1U << bit) != 0;
      const unsigned votes = __ballot_sync(all_lanes, is_set);
      peers[i] &= is_set ? votes : ~votes;
    }
  }
}

// NOLINTEND(modernize-avoid-c-arrays)

__device__ inline bool is_first_of(unsigned peers) { return (peers & lower_lanes()) == 0; }

// The first of the peers gets the fold of all their values, in an order that follows from the mask. Each round doubles
// the number of peers that a lane has folded, and `next` is the first one beyond those, or -1.
template <class T, class Fold>
__device__ T fold_peers(unsigned peers, T value, Fold fold) {
  int next = __ffs(static_cast<int>(peers & ~lower_lanes() << 1U)) - 1;
  while (__any_sync(all_lanes, next >= 0)) {
    const int source = next & (lanes_per_warp - 1);
    const T theirs = __shfl_sync(all_lanes, value, source);
    const int their_next = __shfl_sync(all_lanes, next, source);
    if (next >= 0) {
      value = fold(value, theirs);
      next = their_next;
    }
  }
  return value;
}

}  // namespace shoal
