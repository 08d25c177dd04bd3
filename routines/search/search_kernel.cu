#include "routines/base/cells.cuh"
#include "routines/search/search.hpp"

#include <cmath>

namespace shoal {

// As in NumPy, those with a NaN in the real part come last, and those with one in the imaginary part before them.
template <>
SHOAL_BOTH_DEVICES bool comes_before(math::Complex<double> a, math::Complex<double> b) {
  const int a_nans = (std::isnan(a.re) ? 2 : 0) + (std::isnan(a.im) ? 1 : 0);
  const int b_nans = (std::isnan(b.re) ? 2 : 0) + (std::isnan(b.im) ? 1 : 0);
  if (a_nans != b_nans) return a_nans < b_nans;
  return a.re < b.re || (!(a.re > b.re) && a.im < b.im);
}

namespace {

// A CPU takes each step for so many values in turn, so that their misses of the cache overlap.
constexpr int cpu_batch = 32;

template <class T>
struct Searching : Search {
  SHOAL_BOTH_DEVICES const T* wanted() const { return static_cast<const T*>(values); }
  SHOAL_BOTH_DEVICES bool is_passed(std::int64_t at, T value) const {
    const T element = static_cast<const T*>(sorted)[at];
    return counts_equal ? !comes_before(value, element) : comes_before(element, value);
  }

  // Answers `own` values from `first` on, whose answers lie between `least` and `least + left`.
  template <int batch>
  SHOAL_BOTH_DEVICES void bisect(std::int64_t first, std::int64_t own, std::int64_t least, std::int64_t left) const {
    std::int64_t before[batch];  // NOLINT(modernize-avoid-c-arrays): std::array is not for device code
    for (auto& answer : before) answer = least;
    for (; left > 0; left /= 2) {
      for (int i = 0; i < batch && i < own; ++i)
        before[i] += (left - left / 2) * std::int64_t{is_passed(before[i] + left / 2, wanted()[first + i])};
    }
    for (int i = 0; i < batch && i < own; ++i) output[first + i] = before[i];
  }

  SHOAL_BOTH_DEVICES void operator()(std::int64_t /*row*/, std::int64_t cell) const { bisect<1>(cell, 1, 0, length); }
};

// Where a batch goes on rising from the one before, its answers lie between the last answer and a bound that doubling
// steps find.
template <class T>
void search_on_cpu(const Searching<T> search) {
  for (std::int64_t first = 0; first < search.count; first += cpu_batch) {
    const auto own = std::min<std::int64_t>(search.count - first, cpu_batch);
    const auto* wanted = search.wanted() + first;
    std::int64_t least = 0;
    std::int64_t left = search.length;
    if (first > 0 && std::is_sorted(wanted - 1, wanted + own, [](T a, T b) { return comes_before(a, b); })) {
      least = search.output[first - 1];
      left = 0;
      while (least + left < search.length && search.is_passed(least + left, wanted[own - 1])) left = 2 * left + 1;
      left = std::min(left, search.length - least);
    }
    search.template bisect<cpu_batch>(first, own, least, left);
  }
}

}  // namespace

void run_search(Device& device, const Search& search) {
  const auto run = [&]<class T>(T) {
    is_gpu(device) ? for_each_cell(device, 1, search.count, Searching<T>{search}) : search_on_cpu(Searching<T>{search});
  };
  is_complex(search.dtype) ? run(math::Complex<double>{}) : visit_sorted(search.dtype, run);
}

}  // namespace shoal
