#include "tests/support/closeness.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <cmath>

namespace shoal::test {
namespace {

constexpr std::array lapack_dtypes{DType::float32, DType::float64, DType::complex64, DType::complex128};

// One matrix in many panels, one in a single panel, and stacks of both.
std::vector<Array> square_matrices(DType dtype) {
  return {noise({150, 150}, 50, dtype), noise({70, 70}, -1, dtype), noise({2, 40, 40}, {1, 20, 20}, dtype),
          noise({3, 200, 4, 4}, {2, 70, 3, 3}, dtype), noise({1, 1}, 1, dtype)};
}

Array positive_definite(const Array& a) {
  const auto identity = eye(a.shape()[-1], {.dtype = a.dtype()});
  return (matmul(a, matrix_transpose(conj(a))) + identity * a.shape()[-1]).rechunk(a.chunks());
}

// A stable solution has a small residual beside the sizes of the matrix and of itself, whatever the condition.
double backward_error(const TestCluster& on, const Array& a, const Array& x, const Array& b) {
  const auto sizes = linalg::matrix_norm(a) * linalg::matrix_norm(x);
  return on.reals((linalg::matrix_norm(matmul(a, x) - b) / sizes).max())[0];
}

}  // namespace

TEST_ON_BOTH_DEVICES("a Cholesky factor is triangular, gives the matrix back, and reads one triangle") {
  const TestCluster on(device, GENERATE(1, 3));
  for (const auto dtype : lapack_dtypes) {
    for (const auto& root : square_matrices(dtype)) {
      CAPTURE(to_string(root));
      const auto a = on.client.persist(positive_definite(root));
      const auto lower = on.client.persist(linalg::cholesky(tril(a) + triu(full_like(a, NAN), 1)));
      CHECK(relative_error(on, tril(lower), lower) == 0);
      CHECK(relative_error(on, matmul(lower, matrix_transpose(conj(lower))), a) < tolerance_of(dtype));
      CHECK(relative_error(on, linalg::cholesky(triu(a), {.upper = true}), matrix_transpose(conj(lower))) <
            tolerance_of(dtype));
    }
  }
  const auto indefinite = eye(100, {.chunks = 30}).set({77, 77}, -1);
  CHECK_FAILS(invalid_argument, "cholesky: a matrix is not positive definite", on.reals(linalg::cholesky(indefinite)));
}

TEST_ON_BOTH_DEVICES("a Cholesky factor has the same bits on any number of workers") {
  const auto factor = linalg::cholesky(positive_definite(noise({200, 200}, 50)));
  CHECK(std::ranges::equal(TestCluster(device, 1).reals(factor), TestCluster(device, 2).reals(factor)));
}

TEST_ON_BOTH_DEVICES("solve pivots across chunks, and triangular systems need no pivots") {
  const TestCluster on(device, 3);
  for (const auto dtype : lapack_dtypes) {
    for (const auto& given : square_matrices(dtype)) {
      CAPTURE(to_string(given));
      const auto size = given.shape()[-1];
      const auto a = on.client.persist(size > 1 ? triu(given, 1) + tril(given, -1) : given);
      const auto b = noise({size, 3}, {13, 2}, dtype, 2);
      CHECK(backward_error(on, a, linalg::solve(a, b), b) < tolerance_of(dtype));
      CHECK(backward_error(on, a, linalg::inv(a), eye(size)) < tolerance_of(dtype));
      const auto heavy = on.client.persist(positive_definite(given));
      CHECK(backward_error(on, triu(heavy), linalg::solve_triangular(heavy, b), b) < tolerance_of(dtype));
      const auto light = given / size;
      const auto x = linalg::solve_triangular(light, b, {.lower = true, .unit_diagonal = true});
      CHECK(backward_error(on, tril(light, -1) + eye(size), x, b) < tolerance_of(dtype));
    }
  }
  const auto a = noise({30, 30}, 16);
  const auto sides = noise({4, 30, 2}, 3);
  CHECK(relative_error(on, matmul(a, linalg::solve(a, sides)), sides) < 1e-10);
  CHECK(linalg::solve(a, ones({30})).shape() == Shape{30});
}

TEST_ON_BOTH_DEVICES("substitution is stable with thousands of right sides") {
  const TestCluster on(device, 1);
  for (const auto dtype : {DType::float32, DType::float64}) {
    for (const int size : {1, 63, 64, 65, 200}) {
      CAPTURE(to_string(dtype), size);
      const auto a = on.client.persist(positive_definite(noise({size, size}, -1, dtype)));
      const auto b = noise({size, 2111}, -1, dtype, 2);
      CHECK(backward_error(on, tril(a), linalg::solve_triangular(a, b, {.lower = true}), b) < tolerance_of(dtype));
    }
    const auto root = noise({2300, 30}, 600, dtype);
    const auto a = on.client.persist(matmul(root, root.T()) + eye(2300, {.chunks = 600, .dtype = dtype}) * 30);
    const auto lower = on.client.persist(linalg::cholesky(a));
    const auto probe = noise({2300}, -1, dtype);
    CHECK(relative_error(on, matmul(lower, matmul(lower.T(), probe)), matmul(a, probe)) < tolerance_of(dtype));
  }
}

TEST_ON_BOTH_DEVICES("a singular matrix is an error by name, and its determinant is zero") {
  const TestCluster on(device, 2);
  const auto singular = noise({60, 60}, 20).set({Slice{}, 41}, 0);
  CHECK_FAILS(invalid_argument, "solve: a matrix is singular", on.reals(linalg::solve(singular, ones({60}))));
  CHECK_FAILS(invalid_argument, "inv: a matrix is singular", on.reals(linalg::inv(zeros({9, 2, 2}))));
  CHECK_FAILS(invalid_argument, "solve_triangular: a matrix is singular",
              on.reals(linalg::solve_triangular(singular, ones({60}))));
  CHECK_FAILS(invalid_argument, "solve takes square matrices, not shape (2, 3)",
              linalg::solve(ones({2, 3}), ones({2})));
  CHECK(on.reals(linalg::det(singular)) == Reals{0});
  CHECK(on.reals(linalg::slogdet(singular).logabsdet) == Reals{-HUGE_VAL});
}

TEST_ON_BOTH_DEVICES("a determinant counts the swaps of every panel") {
  const TestCluster on(device, 2);
  for (const int size : {50, 51, 52}) {
    const auto reversed = flip(eye(size, {.chunks = 18}), 0) * 2;
    CHECK(relative_error(on, linalg::det(reversed), full({}, std::pow(-1, size / 2) * std::pow(2, size))) < 1e-13);
  }
  CHECK(on.reals(linalg::det(zeros({2, 0, 0}))) == Reals{1, 1});
  CHECK(on.ints(linalg::matrix_power(from_array(Ints{1, 1, 1, 0}, {2, 2}), 10)) == Ints{89, 55, 55, 34});
}

}  // namespace shoal::test
