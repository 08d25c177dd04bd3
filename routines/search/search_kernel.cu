#include "routines/base/cells.cuh"
#include "routines/search/search.hpp"

namespace shoal {

// As in NumPy, those with a NaN in the real part come last, and those with one in the imaginary part before them.
template <>
SHOAL_BOTH_DEVICES bool comes_before(math::Complex<double> a, math::Complex<double> b) {
  const int a_nans = (a.re != a.re ? 2 : 0) + (a.im != a.im ? 1 : 0);
  const int b_nans = (b.re != b.re ? 2 : 0) + (b.im != b.im ? 1 : 0);
  if (a_nans != b_nans) return a_nans < b_nans;
  return a.re < b.re || (!(a.re > b.re) && a.im < b.im);
}

namespace {

template <class T>
struct SearchOne : Search {
  SHOAL_BOTH_DEVICES void operator()(std::int64_t /*row*/, std::int64_t at) const {
    const T value = static_cast<const T*>(values)[at];
    std::int64_t before = 0;
    for (auto left = length; left > 0; left /= 2) {
      const T element = static_cast<const T*>(sorted)[before + left / 2];
      before += (counts_equal ? !comes_before(value, element) : comes_before(element, value)) ? left - left / 2 : 0;
    }
    output[at] = before;
  }
};

}  // namespace

void run_search(Device& device, const Search& search) {
  const auto run = [&]<class T>(T) { for_each_cell(device, 1, search.count, SearchOne<T>{search}); };
  is_complex(search.dtype) ? run(math::Complex<double>{}) : visit_sorted(search.dtype, run);
}

}  // namespace shoal
