// Highway's vectorised quicksort is not stable, so it gets only integers that are equal if their order cannot show.
#include "device/cpu/vectorised.hpp"
#include "routines/sort/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace shoal {
namespace {

template <class T>
T value_of_key(OrderKey<T> key) {
  constexpr auto sign = OrderKey<T>{1} << (8 * sizeof(T) - 1);
  return std::bit_cast<T>(std::is_integral_v<T> || key >= sign ? key ^ sign : ~key);
}

template <class T>
SHOAL_VECTORISED void sort_line(const T* input, T* output, std::int64_t length) {
  auto* keys = reinterpret_cast<OrderKey<T>*>(output);
  for (std::int64_t i = 0; i < length; ++i) keys[i] = order_key(input[i]);
  hwy::VQSort(keys, length, hwy::SortAscending());
  for (std::int64_t i = 0; i < length; ++i) {
    const auto value = value_of_key<T>(keys[i]);
    std::memcpy(&keys[i], &value, sizeof value);
  }
}

// The zeros and the NaNs of floats differ among themselves, so they are put back as they came.
template <class T>
void restore_equals(const T* input, T* output, std::int64_t length, T kind) {
  auto [next, end] = std::equal_range(output, output + length, kind, comes_before<T>);
  for (; next != end; ++input) {
    if (order_key(*input) == order_key(kind)) std::memcpy(next++, input, sizeof kind);
  }
}

// Below this many words, the vectorised sort costs more to start than it saves.
constexpr std::int64_t few_words = 16;

[[gnu::noinline]] void sort_words(std::uint64_t* words, std::int64_t count) {
  if (std::is_sorted(words, words + count)) return;
  count < few_words ? std::sort(words, words + count) : hwy::VQSort(words, count, hwy::SortAscending());
}

// A word has a key's distance from the least key, above the key's position. Where the two need over 64 bits, the lowest
// bits of the distance are dropped, and the words that then tie are sorted again by those bits.
template <class T>
SHOAL_VECTORISED void argsort_line(const T* input, std::uint64_t* words, std::int64_t* output, std::int64_t length) {
  for (std::int64_t i = 0; i < length; ++i) words[i] = order_key(input[i]);
  auto least = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t most = 0;
  for (std::int64_t i = 0; i < length; ++i) {
    least = std::min(least, words[i]);
    most = std::max(most, words[i]);
  }
  const auto position_bits = static_cast<int>(std::bit_width<std::uint64_t>(length));
  const auto dropped_bits = std::max(static_cast<int>(std::bit_width(most - least)) + position_bits - 64, 0);
  const auto lowest = [](std::uint64_t word, int bits) { return word & ((std::uint64_t{1} << bits) - 1); };
  for (std::int64_t i = 0; i < length; ++i) words[i] = (words[i] - least) >> dropped_bits << position_bits | i;
  sort_words(words, length);
  for (std::int64_t first = 0, end = 1; dropped_bits > 0 && first < length; first = end++) {
    while (end < length && (words[end] ^ words[first]) >> position_bits == 0) ++end;
    if (end - first == 1) continue;
    for (auto i = first; i < end; ++i) {
      const auto at = lowest(words[i], position_bits);
      words[i] = lowest(order_key(input[at]) - least, dropped_bits) << position_bits | at;
    }
    sort_words(words + first, end - first);
  }
  for (std::int64_t i = 0; i < length; ++i) output[i] = static_cast<std::int64_t>(lowest(words[i], position_bits));
}

}  // namespace

void sort_on_cpu(Device& /*device*/, const Sort& sort) {
  visit_sorted(sort.dtype, [&]<class T>(T) {
    for (std::int64_t first = 0; first < sort.count(); first += sort.length) {
      const auto* input = static_cast<const T*>(sort.input) + first;
      auto* output = static_cast<T*>(sort.output) + first;
      sort_line(input, output, sort.length);
      if constexpr (std::is_floating_point_v<T>) {
        for (const auto kind : {T{}, std::numeric_limits<T>::quiet_NaN()})
          restore_equals(input, output, sort.length, kind);
      }
    }
  });
}

void argsort_on_cpu(Device& /*device*/, const Sort& sort) {
  visit_sorted(sort.dtype, [&]<class T>(T) {
    for (std::int64_t first = 0; first < sort.count(); first += sort.length) {
      argsort_line(static_cast<const T*>(sort.input) + first, reinterpret_cast<std::uint64_t*>(sort.scratch.data()),
                   static_cast<std::int64_t*>(sort.output) + first, sort.length);
    }
  });
}

}  // namespace shoal
