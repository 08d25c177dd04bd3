#include "tests/support/closeness.hpp"

#include <cmath>

namespace shoal::test {
namespace {

constexpr std::array lapack_dtypes{DType::float32, DType::float64, DType::complex64, DType::complex128};

Array adjoint(const Array& a) { return matrix_transpose(conj(a)); }

void check_orthonormal(const TestCluster& on, const Array& columns) {
  const auto gram = matmul(adjoint(columns), columns);
  CHECK(relative_error(on, gram, broadcast_to(eye(columns.shape()[-1]), gram.shape())) < tolerance_of(columns.dtype()));
}

void check_qr(const TestCluster& on, const Array& a, linalg::QrMode mode = linalg::QrMode::reduced) {
  CAPTURE(to_string(a));
  const auto [q, r] = linalg::qr(a, {.mode = mode});
  const auto kept = on.client.persist(q);
  check_orthonormal(on, kept);
  CHECK(relative_error(on, matmul(kept, triu(r)), a) < tolerance_of(a.dtype()));
  CHECK(on.ints(tril(r, -1).any()) == Ints{0});
}

void check_svd(const TestCluster& on, const Array& a, bool full_matrices = false) {
  CAPTURE(to_string(a), full_matrices);
  const auto factors = linalg::svd(a, {.full_matrices = full_matrices});
  const auto kept = on.client.evaluate({factors.u, factors.s, factors.vh}, {}).kept;
  const auto& s = kept[1];
  check_orthonormal(on, kept[0]);
  check_orthonormal(on, adjoint(kept[2]));
  const Slice thin{0, s.shape()[-1]};
  const auto product = matmul(kept[0][{ellipsis, thin}] * expand_dims(s, -2), kept[2][{ellipsis, thin, Slice{}}]);
  CHECK(relative_error(on, product, a) < tolerance_of(a.dtype()));
  CHECK(relative_error(on, linalg::svdvals(a), s) < tolerance_of(a.dtype()));
  CHECK(on.ints((diff(s) > 0).any()) == Ints{0});
}

// Its singular values fall evenly from 1, on a logarithmic scale.
Array with_condition(const TestCluster& on, double condition) {
  const auto values = pow(condition, linspace(0, -1, 20));
  return on.client.persist(
      matmul(linalg::qr(noise({3000, 20}, {400, 20})).q * values, linalg::qr(noise({20, 20}, -1)).q));
}

}  // namespace

TEST_ON_BOTH_DEVICES("QR and SVD hold for tall, wide, square and stacked matrices") {
  const TestCluster on(device, 3);
  for (const auto dtype : lapack_dtypes) {
    for (const auto& lazy :
         {noise({3001, 12}, {700, 5}, dtype), noise({9, 2000}, {4, 300}, dtype), noise({50, 50}, 20, dtype),
          noise({400, 90}, 40, dtype), noise({2, 900, 7}, {1, 200, 7}, dtype), noise({100, 5, 3}, 40, dtype)}) {
      const auto a = on.client.persist(lazy);
      check_qr(on, a);
      check_svd(on, a);
    }
    check_qr(on, noise({3, 40, 7}, 5, dtype), linalg::QrMode::complete);
    check_svd(on, noise({7, 40}, 5, dtype), true);
  }
}

TEST_ON_BOTH_DEVICES("a tall QR is as accurate at any condition, rank or scale") {
  const TestCluster on(device, 2);
  for (const auto condition : {1e3, 1e6, 1e8, 1e10, 1e17}) {
    CAPTURE(condition);
    check_qr(on, with_condition(on, condition));
    check_svd(on, with_condition(on, condition));
  }
  const auto a = noise({3000, 8}, {std::vector<Shape>{{3, 0, 1500, 1497}, {8}}});
  for (const auto& hard : {a.set({Slice{}, 5}, a[{Slice{}, 2}]), zeros_like(a), a * 1e200, a * 1e-200}) {
    check_qr(on, hard);
    check_svd(on, hard);
  }
}

TEST_ON_BOTH_DEVICES("NaN gives NaN from QR, and an error by name from the iterations") {
  const TestCluster on(device, 2);
  const auto tall = noise({3000, 8}, 500).set({1234, 3}, NAN);
  CHECK(on.ints(isnan(linalg::qr(tall).r).any()) == Ints{1});
  CHECK_FAILS(invalid_argument, "svd: a matrix holds NaN or infinity",
              on.reals(linalg::svd(tall, {.full_matrices = false}).s));
  CHECK_FAILS(invalid_argument, "eigvals: a matrix holds NaN",
              on.client.compute(linalg::eigvals(full({3, 3}, HUGE_VAL))));
}

TEST_ON_BOTH_DEVICES("eigenvectors are scaled by their eigenvalues") {
  const TestCluster on(device, 2);
  for (const auto dtype : lapack_dtypes) {
    for (const auto& a : {noise({45, 45}, 20, dtype), noise({30, 4, 4}, 7, dtype)}) {
      CAPTURE(to_string(a));
      const auto [values, vectors] = linalg::eig(a);
      CHECK(relative_error(on, matmul(a, vectors), vectors * expand_dims(values, -2)) < tolerance_of(dtype));
      CHECK(relative_error(on, vector_norm(vectors, -2), ones(values.shape())) < tolerance_of(dtype));
      CHECK(relative_error(on, linalg::eigvals(a).sum(-1), linalg::trace(a)) < 10 * tolerance_of(dtype));
      const auto hermitian = a + adjoint(a);
      const auto [levels, states] = linalg::eigh(tril(hermitian));
      check_orthonormal(on, states);
      CHECK(relative_error(on, matmul(hermitian, states), states * expand_dims(levels, -2)) < tolerance_of(dtype));
      CHECK(relative_error(on, linalg::eigvalsh(hermitian), sort(levels)) < tolerance_of(dtype));
    }
  }
}

TEST_ON_BOTH_DEVICES("a matrix that no worker can factorise is refused by name") {
  const TestCluster on({.device = device, .n_workers = 1, .device_memory_limit = "8MB"});
  CHECK_FAILS(out_of_memory, "a matrix of 1000 by 1000 is factorised on one worker",
              on.reals(linalg::eigvalsh(eye(1000, {.chunks = 100}))));
}

TEST_ON_BOTH_DEVICES("lstsq gives the shortest of the best fits") {
  const TestCluster on(device, 2);
  const auto column = noise({4000, 1}, 600);
  const auto a = concat({column, column, ones({4000, 1})}, 1);
  const auto fit = linalg::lstsq(a, squeeze(column) * 4 + 3);
  CHECK(relative_error(on, fit.solution, from_array(Reals{2, 2, 3}, {3})) < 1e-12);
  CHECK(on.ints(fit.rank) == Ints{2});
  CHECK(on.ints(linalg::matrix_rank(a.T())) == Ints{2});
  CHECK(on.reals(fit.residuals)[0] < 1e-20);
  CHECK(relative_error(on, matmul(a, matmul(linalg::pinv(a), a)), a) < 1e-12);
}

TEST_ON_BOTH_DEVICES("a compressed SVD finds the leading values of a matrix of low rank") {
  const TestCluster on(device, 2);
  const auto a = on.client.persist(matmul(noise({1500, 6}, 400), noise({6, 300}, 100, DType::float64, 2)) +
                                   noise({1500, 300}, {400, 100}) * 1e-9);
  const auto [u, s, vh] = linalg::svd_compressed(a, 6);
  CHECK(relative_error(on, s, linalg::svdvals(a)[Slice{0, 6}]) < 1e-12);
  CHECK(relative_error(on, matmul(u * s, vh), a) < 1e-8);
}

}  // namespace shoal::test
