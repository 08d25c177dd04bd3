// A regular grid of cells over an array, which starts at its first element.
#pragma once

#include "core/ir/box.hpp"

namespace shoal {

// The indexes of the cells that a box touches.
inline Box cells_touching(const Box& box, const Dims& cell) {
  Box cells = box;
  for (std::size_t axis = 0; axis < cell.size(); ++axis) {
    cells.start[axis] = box.start[axis] / cell[axis];
    if (box.shape[axis] > 0)
      cells.shape[axis] = ceil_div(box.start[axis] + box.shape[axis], cell[axis]) - cells.start[axis];
  }
  return cells;
}

inline Box box_of_cell(const Dims& index, const Dims& cell) {
  Box box{index, cell};
  for (std::size_t axis = 0; axis < cell.size(); ++axis) box.start[axis] *= cell[axis];
  return box;
}

// Calls visit(index) for each cell that the box touches, in row-major order.
template <class Visit>
void for_each_cell_index(const Box& box, const Dims& cell, const Visit& visit) {
  const auto cells = cells_touching(box, cell);
  if (product(cells.shape) == 0) return;
  Dims step(cell.size(), 0);
  Dims index = step;
  do {
    for (std::size_t axis = 0; axis < cell.size(); ++axis) index[axis] = cells.start[axis] + step[axis];
    visit(index);
  } while (next_index(step, cells.shape));
}

}  // namespace shoal
