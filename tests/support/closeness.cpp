#include "tests/support/closeness.hpp"

#include <cmath>

namespace shoal::test {

double relative_error(const TestCluster& on, const Array& found, const Array& expected) {
  if (found.shape() != expected.shape()) return HUGE_VAL;
  const auto wide = expected.astype(DType::complex128);
  return on.reals(abs(found - wide).max() / maximum(abs(wide).max(), 1e-300))[0];
}

Array noise(const Shape& shape, const Chunks& chunks, DType dtype, std::uint64_t seed) {
  RandomState random(seed);
  const auto re = random.normal(0, 1, shape, {.chunks = chunks});
  return make_complex(re, random.normal(0, 1, shape, {.chunks = chunks})).astype(dtype);
}

double tolerance_of(DType dtype) { return 500 * finfo(dtype).eps; }

}  // namespace shoal::test
