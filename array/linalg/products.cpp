#include "array/api/axis_list.hpp"
#include "array/api/broadcast.hpp"
#include "array/linalg/contraction.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/linalg.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

// Both with that axis last, in the dtype in which they are multiplied.
std::pair<Array, Array> as_vectors(const char* function, const Array& a, const Array& b, int axis) {
  const auto moved = [&, dtype = widened(result_type(a.dtype(), b.dtype()))](const Array& each) {
    return moveaxis(each.astype(dtype), checked_axis(function, axis, each.shape().size()), -1);
  };
  std::pair both(moved(a), moved(b));
  if (both.first.shape()[-1] != both.second.shape()[-1]) {
    fail(Errc::invalid_argument, "{}: shapes {} and {} differ along axis {}", function, to_string(a.shape()),
         to_string(b.shape()), axis);
  }
  return both;
}

}  // namespace

Array tensordot(const Array& a, const Array& b, int count) {
  if (count < 0 || count > std::min(a.ndim(), b.ndim())) {
    fail(Errc::invalid_argument, "tensordot: shapes {} and {} cannot be summed over {} axes", to_string(a.shape()),
         to_string(b.shape()), count);
  }
  std::vector<int> last(count);
  std::vector<int> first(count);
  std::iota(last.begin(), last.end(), -count);
  std::iota(first.begin(), first.end(), 0);
  return tensordot(a, b, last, first);
}

Array tensordot(const Array& a, const Array& b, const std::vector<int>& a_axes, const std::vector<int>& b_axes) {
  const auto in_a = checked_axes("tensordot", a_axes, a.shape().size());
  const auto in_b = checked_axes("tensordot", b_axes, b.shape().size());
  if (!std::ranges::equal(in_a, in_b, [&](int own, int other) { return a.shape()[own] == b.shape()[other]; })) {
    fail(Errc::invalid_argument, "tensordot: the summed axes of shapes {} and {} do not pair up", to_string(a.shape()),
         to_string(b.shape()));
  }
  Labels kept(a.ndim() + b.ndim());
  std::iota(kept.begin(), kept.end(), 0);
  const auto dtype = result_type(a.dtype(), b.dtype());
  const Labelled left{a.astype(widened(dtype)), {kept.begin(), kept.begin() + a.ndim()}};
  Labelled right{b.astype(widened(dtype)), {kept.begin() + a.ndim(), kept.end()}};
  for (std::size_t i = 0; i < in_a.size(); ++i) {
    std::erase(kept, in_a[i]);
    std::erase(kept, std::exchange(right.labels[in_b[i]], in_a[i]));
  }
  return contracted(left, right, kept).arranged(kept).astype(dtype);
}

Array vecdot(const Array& a, const Array& b, int axis) {
  const auto [left, right] = as_vectors("vecdot", a, b, axis);
  return (conj(left) * right).sum(-1).astype(result_type(a.dtype(), b.dtype()));
}

Array outer(const Array& a, const Array& b) { return a.reshape({a.size(), 1}) * b.reshape({b.size()}); }

Array linalg::cross(const Array& a, const Array& b, int axis) {
  const auto [left, right] = as_vectors("cross", a, b, axis);
  if (left.shape()[-1] != 3)
    fail(Errc::invalid_argument, "cross takes vectors of 3 elements, not of {}", left.shape()[-1]);
  const auto crossed = roll(left, -1, -1) * roll(right, 1, -1) - roll(left, 1, -1) * roll(right, -1, -1);
  return moveaxis(crossed, -1, axis).astype(result_type(a.dtype(), b.dtype()));
}

}  // namespace shoal
