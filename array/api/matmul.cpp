#include "array/api/blas_product.hpp"
#include "array/api/broadcast.hpp"
#include "core/ir/dtype_table.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/linalg.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

// Both have the same dtype and two or more axes, and their inner lengths agree.
Array multiply_matrices(const Array& a, const Array& b) {
  if (!is_inexact(a.dtype()) || a.size() == 0 || b.size() == 0) {
    const auto products = a[{ellipsis, newaxis}] * b[{ellipsis, newaxis, Slice{}, Slice{}}];
    return a.dtype() == DType::boolean ? products.any(-2) : products.sum(-2).astype(a.dtype());
  }
  const auto stack_of = [](const Dims& shape) { return Dims(shape.begin(), shape.end() - 2); };
  auto shape =
      common_shape("matmul", std::array{stack_of(expression_of(a)->shape()), stack_of(expression_of(b)->shape())});
  const auto [m, k, n] = std::tuple(a.shape()[-2], a.shape()[-1], b.shape()[-1]);
  shape.insert(shape.end(), {m, n});
  checked_dims(shape);
  shape.back() = k;
  if (shape.size() > 2 && b.shape().size() == 2) {
    shape.back() = n;
    return multiply_matrices(a.reshape({-1, k}), b).reshape(shape);
  }
  const auto left = broadcast(expression_of(a), shape);
  shape.end()[-2] = k;
  shape.back() = n;
  return array_of(blas_product(left, broadcast(expression_of(b), shape))).astype(a.dtype());
}

// Sums the products along the last axis of `a`, or along the one before. A transposed matrix is read as it is stored.
Array times_vector(const Array& a, const Array& vector, int axis) {
  const auto* as_view = expression_of(a)->as<expr::View>();
  if (as_view != nullptr && a.shape().size() == 2 && as_view->map.size() == 2 && as_view->map[0].axis == 1)
    return times_vector(a.T(), vector, -3 - axis);
  return (a * (axis == -1 ? vector : vector[{Slice{}, newaxis}])).sum(axis);
}

}  // namespace

Array matmul(const Array& a, const Array& b) {
  const auto left = a.shape();
  const auto right = b.shape();
  if (left.empty() || right.empty() || left.end()[-1] != right.end()[right.size() == 1 ? -1 : -2]) {
    fail(Errc::invalid_argument, "matmul: shapes {} and {} do not line up", to_string(left), to_string(right));
  }
  const auto dtype = result_type(a.dtype(), b.dtype());
  // With a vector, the time goes into reading the other operand once. A fused sum does that in one launch for all its
  // chunks, adds as a tree, and fuses with what comes before and after.
  if ((left.size() == 1 || right.size() == 1) && dtype != DType::boolean) {
    const auto vector = (right.size() == 1 ? b : a).astype(widened(dtype));
    return (right.size() == 1 ? times_vector(a, vector, -1) : times_vector(b, vector, -2)).astype(dtype);
  }
  auto product = multiply_matrices((left.size() == 1 ? a[newaxis] : a).astype(dtype),
                                   (right.size() == 1 ? b[{ellipsis, newaxis}] : b).astype(dtype));
  if (left.size() == 1) product = squeeze(product, -2);
  return right.size() == 1 ? squeeze(product, -1) : product;
}

Array dot(const Array& a, const Array& b) {
  if (a.shape().empty() || b.shape().empty()) return a * b;
  auto right = expression_of(b)->shape();
  if (right.size() <= 2) return matmul(a, b);

  // The summed axis of b goes first, and its others are treated as one.
  std::vector<int> order(right.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  const auto k = right.end()[-2];
  right.erase(right.end() - 2);
  auto shape = expression_of(a)->shape();
  shape.pop_back();
  shape.insert(shape.end(), right.begin(), right.end());
  return matmul(a, b.transpose(order).reshape({k, product(right)})).reshape(shape);
}

}  // namespace shoal
