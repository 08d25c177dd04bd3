#include "tests/support/closeness.hpp"

#include <cmath>
#include <complex>

namespace shoal::test {

using namespace std::complex_literals;
using Complexes = std::vector<std::complex<double>>;

TEST_CASE("a number keeps the precision of a half or complex array") {
  const auto of = [](DType dtype) { return ones({1}, {.dtype = dtype}); };
  CHECK((of(DType::float16) * 2.5).dtype() == DType::float16);
  CHECK((of(DType::float16) + of(DType::bfloat16)).dtype() == DType::float32);
  CHECK((of(DType::float32) * 1i).dtype() == DType::complex64);
  CHECK((of(DType::int8) * 1i).dtype() == DType::complex128);
  CHECK(abs(of(DType::complex64)).dtype() == DType::float32);
  CHECK(of(DType::complex64).var().dtype() == DType::float32);
  CHECK(sqrt(of(DType::int8)).dtype() == DType::float32);
  CHECK_FAILS(invalid_argument, "floor is not defined for complex64", floor(of(DType::complex64)));
  CHECK_FAILS(invalid_argument, "complex values do not fit float64", ones({1}).set({0}, 1i));
}

TEST_ON_BOTH_DEVICES("half floats round after each op, and are summed in double precision") {
  const TestCluster on(device, 1);
  const auto big = full({1}, 2048, {.dtype = DType::float16});
  CHECK(on.reals(big + 1 + 1) == Reals{2048});
  CHECK(on.reals(ones({5000}, {.chunks = 700, .dtype = DType::float16}).sum()) == Reals{5000});
  CHECK(on.reals(cumulative_sum(ones({1024}, {.dtype = DType::bfloat16}))[-1]) == Reals{1024});
  CHECK(on.ints(arange(9, {.chunks = 4, .dtype = DType::bfloat16}).argmax()) == Ints{8});
}

TEST_ON_BOTH_DEVICES("nextafter steps through every half float") {
  const TestCluster on(device, 1);
  const auto check = [&]<class Half>(Half, std::uint16_t infinity) {
    std::vector<Half> all(infinity + 1);
    for (std::uint16_t bits = 0; bits <= infinity; ++bits) all[bits].bits = bits;
    const auto a = from_array(all, {all.size()});
    CHECK(on.ints((nextafter(a[Slice{0, -1}], HUGE_VAL) == a[Slice{1}]).all()) == Ints{1});
    CHECK(on.ints((nextafter(-a[Slice{1}], 0) == -a[Slice{0, -1}]).all()) == Ints{1});
  };
  check(Float16(), 0x7c00);
  check(BFloat16(), 0x7f80);
}

TEST_ON_BOTH_DEVICES("complex numbers go through ops and reductions") {
  const TestCluster on(device, 2);
  const auto values = [&](const Array& a) { return on.client.compute(a).to_vector<std::complex<double>>(); };
  const auto z = from_array(Complexes{1. + 2i, 3. - 1i, 3. + 1i, -2, 1i, 2}, {6}, {.chunks = 4});
  CHECK(values((z * 1i + (0.5 + 0.25i))[0]) == Complexes{-1.5 + 1.25i});
  CHECK(values(z.sum()) == Complexes{7. + 3i});
  CHECK(values(z.prod()) == Complexes{80. - 40i});
  CHECK(values(z.max()) == Complexes{3. + 1i});
  CHECK(on.ints(z.argmax()) == Ints{2});
  CHECK(values(nanmin(z.set({3}, NAN))) == Complexes{1i});
  CHECK(values(cumulative_sum(z)[1]) == Complexes{4. + 1i});
  for (const auto dtype : {DType::complex64, DType::complex128}) {
    const auto a = noise({300, 200}, 128, dtype);
    CHECK(relative_error(on, exp(log(a)), a) < tolerance_of(dtype));
    CHECK(relative_error(on, (a + a.T()[Slice{0, 1}].T()).mean(0),
                         (real(a).mean(0) + imag(a).mean(0) * 1i) + a[{Slice{}, 0}].mean()) < tolerance_of(dtype));
    CHECK(relative_error(on, a.var(1), square(abs(a - a.mean({.axis = 1, .keepdims = true}))).mean(1)) <
          tolerance_of(dtype));
  }
}

TEST_CASE("half floats and complex numbers print as in NumPy") {
  CHECK(to_string(HostArray(Complexes{1. + 2i, 1.5 - 3.25i}, {2})) == "[1. +2.j   1.5-3.25j]");
  CHECK(to_string(HostArray(Complexes{1. + 2i}, {})) == "(1+2j)");
  CHECK(to_string(HostArray(Complexes{2i}, {})) == "2j");
  CHECK(to_string(HostArray(std::vector{Float16(0.1), Float16(3.14159)}, {2})) == "[0.1  3.14]");
}

}  // namespace shoal::test
