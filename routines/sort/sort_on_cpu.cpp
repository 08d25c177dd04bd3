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

// Each key has its position in its lower half.
void argsort_on_cpu(Device& /*device*/, const Sort& sort) {
  visit_sorted(sort.dtype, [&]<class T>(T) {
    using Pair = std::conditional_t<sizeof(T) == 4, std::uint64_t, hwy::uint128_t>;
    auto* halves = reinterpret_cast<OrderKey<T>*>(sort.scratch.data());
    for (std::int64_t first = 0; first < sort.count(); first += sort.length) {
      for (std::int64_t i = 0; i < sort.length; ++i) {
        halves[2 * i] = static_cast<OrderKey<T>>(i);
        halves[2 * i + 1] = order_key(static_cast<const T*>(sort.input)[first + i]);
      }
      hwy::VQSort(reinterpret_cast<Pair*>(halves), sort.length, hwy::SortAscending());
      for (std::int64_t i = 0; i < sort.length; ++i)
        static_cast<std::int64_t*>(sort.output)[first + i] = static_cast<std::int64_t>(halves[2 * i]);
    }
  });
}

}  // namespace shoal
