#include "tests/support/closeness.hpp"

namespace shoal::test {

TEST_ON_BOTH_DEVICES("einsum multiplies, sums, transposes and takes diagonals") {
  const TestCluster on(device, 2);
  const auto a = counting({3, 4}, 2);
  const auto b = counting({4, 4}, 3);
  const auto c = counting({2, 4, 5}, 2, DType::float64);
  CHECK(on.ints(einsum("ij,jk", {a, b})) == on.ints(matmul(a, b)));
  CHECK(on.ints(einsum("ba", {a})) == on.ints(a.T()));
  CHECK(on.ints(einsum("ii", {b})) == Ints{30});
  CHECK(on.ints(einsum("ii -> i", {b})) == Ints{0, 5, 10, 15});
  CHECK(on.ints(einsum("ij,jk,...kl->...li", {a, b, c})) == on.ints(matrix_transpose(matmul(matmul(a, b), c))));
  CHECK(on.ints(einsum("ij,ij->j", {a, a[Slice{0, 1}]})) == on.ints((a * a[0]).sum(0)));
  CHECK(on.ints(tensordot(c, a, {1}, {1})) == on.ints(einsum("ajb,ij->abi", {c, a})));
}

TEST_CASE("einsum names what is wrong with its subscripts") {
  const auto a = zeros({2, 3});
  CHECK_FAILS(invalid_argument, "is not for 1 arrays", einsum("ij,jk", {a}));
  CHECK_FAILS(invalid_argument, "does not name the axes of shape (2, 3)", einsum("i", {a}));
  CHECK_FAILS(invalid_argument, "pairs axes of lengths 3 and 2", einsum("ij,jk", {a, a}));
  CHECK_FAILS(invalid_argument, "has k in its result", einsum("ij->k", {a}));
  CHECK_FAILS(invalid_argument, "may have only letters", einsum("i1", {a}));
  CHECK_FAILS(invalid_argument, "differ in length", einsum("ii", {a}));
}

TEST_ON_BOTH_DEVICES("products of half floats and of complex numbers keep their dtype") {
  const TestCluster on(device, 2);
  for (const auto dtype : {DType::float16, DType::bfloat16, DType::complex64, DType::complex128}) {
    for (const auto& [a, b] : {std::pair(noise({70, 300}, 40, dtype), noise({300, 9}, 40, dtype, 2)),
                               {noise({3, 20, 30}, 16, dtype), noise({3, 30, 1}, 16, dtype, 2)}}) {
      CAPTURE(to_string(a));
      const auto exact =
          (a.astype(DType::complex128)[{ellipsis, newaxis}] * b[{ellipsis, newaxis, Slice{}, Slice{}}]).sum(-2);
      CHECK(matmul(a, b).dtype() == dtype);
      CHECK(relative_error(on, matmul(a, b), exact) < (itemsize(dtype) == 2 ? 1 : 20) * finfo(dtype).eps);
      CHECK(relative_error(on, matmul(matrix_transpose(a), a), matmul(matrix_transpose(a) * 1, a)) <
            20 * finfo(dtype).eps);
    }
  }
}

TEST_ON_BOTH_DEVICES("cov and corrcoef follow their definitions") {
  const TestCluster on(device, 2);
  const auto x = from_array(Reals{0, 1, 2, 4, 2, 0}, {2, 3}, {.chunks = 2});
  CHECK(on.reals(cov(x)) == Reals{1, -2, -2, 4});
  CHECK(on.reals(corrcoef(x.T(), {.rowvar = false})) == Reals{1, -1, -1, 1});
  CHECK(on.reals(linalg::cross(x[0], x[1])) == Reals{-4, 8, -4});
}

}  // namespace shoal::test
