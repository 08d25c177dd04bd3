#pragma once

#include "core/ir/box.hpp"
#include "core/ir/words.hpp"

namespace shoal {

// Says which cells of a box are wanted. Cells have one shape, and the first starts at the array's origin.
class CellMarks {
 public:
  // The indexes first, first + step and so on along one axis, counted from the start of the box.
  struct Range {
    std::int64_t first = 0;
    std::int64_t step = 1;
    std::int64_t count = 1;
  };

  // How many cells a box meets.
  static double count_in(const Box& box, const Dims& cell);

  // None is marked.
  CellMarks(Box box, Dims cell);
  // Throws unless `words` has a bit for each cell.
  CellMarks(Box box, Dims cell, std::span<const std::int64_t> words);

  // Marks the cells of every combination of these indexes. There is a range for each axis.
  void mark(std::span<const Range> ranges);

  bool are_all_marked() const { return marked_count_ == product(counts_); }
  const Words& words() const { return words_; }
  // What the marked cells have of the box, in row-major order.
  std::vector<Box> parts() const;

 private:
  bool is_marked(std::int64_t place) const;
  Dims cells_along(std::size_t axis, Range range) const;

  Box box_;
  Dims cell_;
  Dims counts_;
  Words words_;
  std::int64_t marked_count_ = 0;
};

}  // namespace shoal
