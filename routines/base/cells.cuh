// Runs the same code on either device, for work that is a table of independent cells.
#pragma once

#include "routines/base/items.cuh"

namespace shoal {

template <class Work>
struct Cells {
  std::int64_t rows, columns;
  Work work;

  __host__ __device__ std::int64_t items() const { return rows * columns; }
  __device__ void run(std::int64_t item) const {
    // A GPU divides 32-bit numbers several times faster.
    const std::int64_t row = items() <= UINT32_MAX ? unsigned(item) / unsigned(columns) : item / columns;
    work(row, item - row * columns);
  }
};

// Calls work(row, column), which is SHOAL_BOTH_DEVICES. Neighbouring columns should touch neighbouring memory.
template <class Work>
void for_each_cell(Device& device, std::int64_t rows, std::int64_t columns, const Work work) {
  if (is_gpu(device)) return launch_items(device, Cells<Work>{rows, columns, work});
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) work(row, column);
  }
}

// Calls visitor(T{}) with a type of this size, for code that only moves items.
template <class Visitor>
void visit_item(std::int64_t size_bytes, Visitor visitor) {
  if (size_bytes == 1) return visitor(std::uint8_t{});
  if (size_bytes == 2) return visitor(std::uint16_t{});
  if (size_bytes == 4) return visitor(std::uint32_t{});
  size_bytes == 8 ? visitor(std::uint64_t{}) : visitor(uint4{});
}

}  // namespace shoal
