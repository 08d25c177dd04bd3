#include "routines/base/cells.cuh"
#include "routines/linalg/moves.hpp"

namespace shoal {
namespace {

// Matrices as a kernel sees them.
template <class T>
struct Typed : Matrices {
  SHOAL_BOTH_DEVICES T& operator()(std::int64_t matrix, std::int64_t row, std::int64_t column) const {
    return reinterpret_cast<T*>(data)[matrix * stride + column * pitch + row];
  }
};

template <class Real>
using Complex = math::Complex<Real>;

template <class Visitor>
void visit_elements(DType dtype, Visitor visitor) {
  if (is_complex(dtype)) return dtype == DType::complex64 ? visitor(Complex<float>{}) : visitor(Complex<double>{});
  dtype == DType::float32 ? visitor(float{}) : visitor(double{});
}

template <class T>
SHOAL_BOTH_DEVICES T conjugate(T value) {
  if constexpr (math::is_complex_type<T>) value.im = -value.im;
  return value;
}

// sum + sign * a * b.
template <class T>
SHOAL_BOTH_DEVICES T add_product(T sum, int sign, T a, T b) {
  if constexpr (math::is_complex_type<T>) {
    return {sum.re + sign * (a.re * b.re - a.im * b.im), sum.im + sign * (a.re * b.im + a.im * b.re)};
  } else {
    return sum + sign * a * b;
  }
}

enum class Move : std::uint8_t { in_order, zero_above, transpose_upper, copy, conjugate_transpose };

// A cell is an element of `to`.
template <class T, Move move>
struct MoveOne {
  Typed<T> to, from;
  const int* orders;
  std::int64_t offset;

  SHOAL_BOTH_DEVICES void operator()(std::int64_t line, std::int64_t row) const {
    const auto matrix = to.count == 1 ? 0 : line / to.columns;
    const auto column = line - matrix * to.columns;
    auto& element = to(matrix, row, column);
    if constexpr (move == Move::in_order) {
      const std::int64_t source = orders[matrix * (to.rows + row_order_extras) + row];
      element = from(matrix, source >= 0 && source < to.rows ? source : row, column);
    } else if constexpr (move == Move::zero_above) {
      if (row < offset + column) element = T{};
    } else if constexpr (move == Move::transpose_upper) {
      element = column <= row ? from(matrix, column, row) : T{};
    } else {
      element = move == Move::copy ? from(matrix, row, column) : conjugate(from(matrix, column, row));
    }
  }
};

template <Move move>
void move_all(Device& device, Matrices to, Matrices from, const int* orders = nullptr, std::int64_t offset = 0) {
  visit_elements(to.dtype, [&]<class T>(T) {
    for_each_cell(device, to.count * to.columns, to.rows, MoveOne<T, move>{{to}, {from}, orders, offset});
  });
}

struct StartOrder {
  std::int64_t rows;
  int* orders;

  SHOAL_BOTH_DEVICES void operator()(std::int64_t matrix, std::int64_t row) const {
    orders[matrix * (rows + row_order_extras) + row] = static_cast<int>(row);
  }
};

struct SwapRows {
  std::int64_t rows, width, offset;
  const int* pivots;
  const int* info;
  int* orders;

  SHOAL_BOTH_DEVICES void operator()(std::int64_t /*row*/, std::int64_t matrix) const {
    int* order = orders + matrix * (rows + row_order_extras);
    int swaps = 0;
    for (auto row = offset; row < offset + width; ++row) {
      const auto other = offset + pivots[matrix * width + row - offset] - 1;
      if (other <= row || other >= rows) continue;
      const int source = order[row];
      order[row] = order[other];
      order[other] = source;
      ++swaps;
    }
    order[rows] = swaps % 2;
    order[rows + 1] = info[matrix];
  }
};

struct ListAddress {
  std::byte* first;
  std::int64_t stride_bytes;
  void** addresses;

  SHOAL_BOTH_DEVICES void operator()(std::int64_t /*row*/, std::int64_t matrix) const {
    addresses[matrix] = first + matrix * stride_bytes;
  }
};

// A column of Q is that of the identity, reflected by the last reflector first.
template <class T>
struct ReflectColumn {
  Typed<T> q, reflectors, scales;

  SHOAL_BOTH_DEVICES void operator()(std::int64_t matrix, std::int64_t column) const {
    for (std::int64_t row = 0; row < q.rows; ++row) q(matrix, row, column) = row == column ? T{1} : T{};
    for (auto step = column < scales.rows ? column : scales.rows - 1; step >= 0; --step) {
      const auto reflector = [&](std::int64_t row) { return row == step ? T{1} : reflectors(matrix, row, step); };
      T product{};
      for (auto row = step; row < q.rows; ++row)
        product = add_product(product, 1, conjugate(reflector(row)), q(matrix, row, column));
      product = add_product(T{}, 1, scales(matrix, step, 0), product);
      for (auto row = step; row < q.rows; ++row)
        q(matrix, row, column) = add_product(q(matrix, row, column), -1, reflector(row), product);
    }
  }
};

}  // namespace

void order_from_pivots(Device& device, Matrices panels, std::int64_t offset, const int* pivots, const int* info,
                       int* orders) {
  for_each_cell(device, panels.count, panels.rows, StartOrder{panels.rows, orders});
  for_each_cell(device, 1, panels.count, SwapRows{panels.rows, panels.columns, offset, pivots, info, orders});
}

void copy_in_order(Device& device, Matrices to, Matrices from, const int* orders) {
  move_all<Move::in_order>(device, to, from, orders);
}

void zero_above(Device& device, Matrices a, std::int64_t offset) {
  move_all<Move::zero_above>(device, a.rows_from(0, offset + a.columns), a, nullptr, offset);
}

void transpose_upper(Device& device, Matrices to, Matrices from) { move_all<Move::transpose_upper>(device, to, from); }

void copy_columns(Device& device, Matrices to, Matrices from) {
  move_all<Move::copy>(device, to.part(0, 0, to.rows, std::min(to.columns, from.columns)), from);
}

void conjugate_transpose(Device& device, Matrices to, Matrices from) {
  move_all<Move::conjugate_transpose>(device, to, from);
}

void list_addresses(Device& device, Matrices stack, void** addresses) {
  for_each_cell(device, 1, stack.count, ListAddress{stack.data, stack.stride * item_bytes(stack.dtype), addresses});
}

void multiply_reflectors(Device& device, Matrices q, Matrices reflectors, Matrices scales) {
  visit_elements(q.dtype, [&]<class T>(T) {
    for_each_cell(device, q.count, q.columns, ReflectColumn<T>{{q}, {reflectors}, {scales}});
  });
}

}  // namespace shoal
