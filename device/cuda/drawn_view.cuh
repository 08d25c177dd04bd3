// How a program's kernel draws the values of a view instead of reading them. NVRTC compiles it after draw_pairs.cuh.

// Philox4x32-10, with key and counter laid out as cuRAND lays out seed, subsequence and offset.
shoal::cuda::Block philox(const shoal::Draw& draw, unsigned long number) {
  unsigned x = number, y = number >> 32, z = draw.sequence, w = draw.sequence >> 32;
#pragma unroll
  for (unsigned round = 0; round < 10; ++round) {
    const unsigned next_x = __umulhi(z, 0xCD9E8D57) ^ y ^ (static_cast<unsigned>(draw.seed) + round * 0x9E3779B9);
    const unsigned next_z = __umulhi(x, 0xD2511F53) ^ w ^ (static_cast<unsigned>(draw.seed >> 32) + round * 0xBB67AE85);
    y = z * 0xCD9E8D57;
    w = x * 0xD2511F53;
    x = next_x;
    z = next_z;
  }
  return {shoal::join_words(x, y), shoal::join_words(z, w)};
}

// Each element of an even thread makes a pair with that of the next thread. The even one draws the pairs of the first
// two elements, the odd one those of the last two, and they swap halves.
template <int distribution, int slot>
struct Drawn {
  template <class T>
  static void fetch(const Tile& tile, int view, bool swapped, const unsigned long* scalars, T (&values)[per_thread]) {
    const auto& draw = *reinterpret_cast<const shoal::Draw*>(scalars + slot);
    constexpr int half = per_thread / 2;
    const bool odd = threadIdx.x % 2 != 0;
    unsigned long numbers[half];
#pragma unroll
    for (int i = 0; i < half; ++i) numbers[i] = tile.position(view, place_of(odd ? half + i : i, swapped)) >> 1;
    shoal::cuda::Pair<T> pairs[half];
    shoal::cuda::draw_pairs<shoal::Distribution{distribution}, philox>(draw, numbers, pairs);
#pragma unroll
    for (int i = 0; i < half; ++i) {
      const T got = __shfl_xor_sync(~0U, odd ? pairs[i].first : pairs[i].second, 1);
      values[i] = odd ? got : pairs[i].first;
      values[half + i] = odd ? pairs[i].second : got;
    }
  }
};
