#include "array/box_copy.hpp"

#include <cstring>
#include <numeric>

namespace shoal {
namespace {

// A box as runs of consecutive elements.
struct BoxRuns {
  BoxRuns(const Dims& shape, const Box& box) : strides(row_major_strides(shape)), counts(box.shape) {
    first = std::inner_product(strides.begin(), strides.end(), box.start.begin(), std::int64_t{0});
    for (bool whole = true; whole && !counts.empty(); counts.pop_back()) {
      length *= counts.back();
      whole = counts.back() == shape[counts.size() - 1];
    }
  }

  // Calls copy(byte offset in the array, byte offset when packed, bytes) for each.
  template <class Copy>
  void for_each(std::int64_t item_bytes, Copy copy) const {
    if (length == 0 || product(counts) == 0) return;
    Dims index(counts.size());
    std::int64_t packed = 0;
    do {
      const auto offset = std::inner_product(index.begin(), index.end(), strides.begin(), first);
      copy(offset * item_bytes, packed * item_bytes, static_cast<std::size_t>(length * item_bytes));
      packed += length;
    } while (next_index(index, counts));
  }

  Dims strides;
  Dims counts;
  std::int64_t first = 0;
  std::int64_t length = 1;
};

}  // namespace

std::optional<std::int64_t> contiguous_offset(const Dims& shape, const Box& box) {
  if (product(box.shape) == 0) return 0;
  const BoxRuns runs(shape, box);
  return product(runs.counts) == 1 ? std::optional(runs.first) : std::nullopt;
}

void pack_box(const std::byte* array, const Dims& shape, const Box& box, std::int64_t item_bytes, std::byte* packed) {
  BoxRuns(shape, box).for_each(item_bytes, [&](auto in_array, auto in_packed, auto size) {
    std::memcpy(packed + in_packed, array + in_array, size);
  });
}

void unpack_box(const std::byte* packed, const Dims& shape, const Box& box, std::int64_t item_bytes, std::byte* array) {
  BoxRuns(shape, box).for_each(item_bytes, [&](auto in_array, auto in_packed, auto size) {
    std::memcpy(array + in_array, packed + in_packed, size);
  });
}

}  // namespace shoal
