#include "storage/zarr/axis_order.hpp"

#include "core/ir/dtype_table.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace shoal {
namespace {

// A part of a box in memory. Strides are in bytes.
struct Strided {
  std::byte* first;
  Dims strides;

  Strided(const HostBox& host, const Dims& order, const Box& part)
      : first(host.data), strides(in_order(row_major_strides(in_order(host.box.shape, order)), inverse_order(order))) {
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      strides[axis] *= host.item_bytes;
      first += (part.start[axis] - host.box.start[axis]) * strides[axis];
    }
  }

  // Of the axes along which the part has more than one element, if there are such.
  std::size_t fastest_axis(const Dims& shape) const {
    std::size_t fastest = 0;
    for (std::size_t axis = 1; axis < shape.size(); ++axis) {
      if (shape[axis] > 1 && (shape[fastest] == 1 || strides[axis] < strides[fastest])) fastest = axis;
    }
    return fastest;
  }
};

struct PlaneAxis {
  std::int64_t length;
  std::int64_t from_stride;
  std::int64_t to_stride;
};

// Goes by tiles, so that each cache line on either side is used up before it is evicted.
template <std::size_t ItemBytes>
void copy_plane(const std::byte* from, std::byte* to, PlaneAxis rows, PlaneAxis columns) {
  constexpr std::int64_t tile = ItemBytes == 1 ? 32 : 16;
  for (std::int64_t top = 0; top < rows.length; top += tile) {
    for (std::int64_t left = 0; left < columns.length; left += tile) {
      const auto bottom = std::min(top + tile, rows.length);
      const auto right = std::min(left + tile, columns.length);
      for (auto row = top; row < bottom; ++row) {
        for (auto column = left; column < right; ++column) {
          std::memcpy(to + row * rows.to_stride + column * columns.to_stride,
                      from + row * rows.from_stride + column * columns.from_stride, ItemBytes);
        }
      }
    }
  }
}

}  // namespace

Dims all_axes(const Dims& order, std::size_t rank) {
  if (!order.empty()) return order;
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Dims in_order(const Dims& values, const Dims& order) {
  auto result = values;
  for (std::size_t place = 0; place < order.size(); ++place) result[place] = values[order[place]];
  return result;
}

Dims inverse_order(const Dims& order) {
  Dims inverse(order.size());
  for (std::int64_t place = 0; place < std::ssize(order); ++place) inverse[order[place]] = place;
  return inverse;
}

bool is_row_major(const Dims& shape, const Dims& order) {
  std::int64_t last = -1;
  for (const auto axis : order) {
    if (shape[axis] == 1) continue;
    if (axis < last) return false;
    last = axis;
  }
  return true;
}

void copy_reordered(const HostBox& from, const Dims& from_order, const HostBox& to, const Dims& to_order,
                    const Box& part) {
  if (is_row_major(from.box.shape, from_order) && is_row_major(to.box.shape, to_order)) {
    copy_part(from, to, part);
    return;
  }
  if (product(part.shape) == 0) return;
  const Strided source(from, from_order, part);
  const Strided target(to, to_order, part);

  auto planes = part.shape;
  const auto take_axis = [&](std::size_t axis) {
    return PlaneAxis{std::exchange(planes[axis], 1), source.strides[axis], target.strides[axis]};
  };
  const auto columns = take_axis(target.fastest_axis(planes));
  const auto rows = take_axis(source.fastest_axis(planes));

  static_assert(max_item_bytes == 16);
  constexpr std::array by_size{&copy_plane<1>, &copy_plane<2>, &copy_plane<4>, &copy_plane<8>, &copy_plane<16>};
  const auto copy = by_size.at(std::countr_zero(static_cast<std::uint64_t>(from.item_bytes)));
  Dims index(planes.size(), 0);
  do {
    copy(source.first + offset_of(index, source.strides), target.first + offset_of(index, target.strides), rows,
         columns);
  } while (next_index(index, planes));
}

}  // namespace shoal
