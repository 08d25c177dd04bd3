#pragma once

#include "core/ir/dtype_table.hpp"
#include "routines/base/items.hpp"

namespace shoal {

// The same part of each of a stack of column-major matrices. So a chunk of shape (count, columns, rows) is one.
struct Matrices {
  DType dtype = DType::float64;
  std::byte* data = nullptr;
  std::int64_t count = 0, rows = 0, columns = 0;
  std::int64_t pitch = rows;             // from a column to the next, in elements
  std::int64_t stride = rows * columns;  // from a matrix to the next

  std::byte* at(std::int64_t matrix) const { return data + matrix * stride * item_bytes(dtype); }
  Matrices part(std::int64_t row, std::int64_t column, std::int64_t height, std::int64_t width) const {
    return {dtype, data + (column * pitch + row) * item_bytes(dtype), count, height, width, pitch, stride};
  }
  Matrices only(std::int64_t matrix) const { return {dtype, at(matrix), 1, rows, columns, pitch, stride}; }
  Matrices rows_from(std::int64_t row, std::int64_t height) const { return part(row, 0, height, columns); }
  std::int64_t size_bytes() const { return count * stride * item_bytes(dtype); }
  bool empty() const { return rows == 0 || columns == 0; }
};

}  // namespace shoal
