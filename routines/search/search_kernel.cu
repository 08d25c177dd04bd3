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

template <class T, int batch>
struct SearchSome : Search {
  SHOAL_BOTH_DEVICES void operator()(std::int64_t /*row*/, std::int64_t cell) const {
    const auto* wanted = static_cast<const T*>(values) + cell * batch;
    const auto own = count - cell * batch < batch ? count - cell * batch : batch;
    std::int64_t before[batch]{};  // NOLINT(modernize-avoid-c-arrays): std::array is not for device code
    for (auto left = length; left > 0; left /= 2) {
      for (int i = 0; i < batch && i < own; ++i) {
        const T element = static_cast<const T*>(sorted)[before[i] + left / 2];
        const bool is_passed = counts_equal ? !comes_before(wanted[i], element) : comes_before(element, wanted[i]);
        before[i] += (left - left / 2) * std::int64_t{is_passed};
      }
    }
    for (int i = 0; i < batch && i < own; ++i) output[cell * batch + i] = before[i];
  }
};

}  // namespace

void run_search(Device& device, const Search& search) {
  const auto run = [&]<class T>(T) {
    is_gpu(device)
        ? for_each_cell(device, 1, search.count, SearchSome<T, 1>{search})
        : for_each_cell(device, 1, (search.count + cpu_batch - 1) / cpu_batch, SearchSome<T, cpu_batch>{search});
  };
  is_complex(search.dtype) ? run(math::Complex<double>{}) : visit_sorted(search.dtype, run);
}

}  // namespace shoal
