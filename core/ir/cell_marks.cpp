#include "core/ir/cell_marks.hpp"

#include <algorithm>
#include <bit>

namespace shoal {
namespace {

constexpr std::int64_t word_bits = 64;

Dims cell_counts(const Box& box, const Dims& cell) {
  Dims counts(cell.size());
  for (std::size_t axis = 0; axis < cell.size(); ++axis) {
    if (box.shape[axis] > 0)
      counts[axis] = ceil_div(box.start[axis] + box.shape[axis], cell[axis]) - box.start[axis] / cell[axis];
  }
  return counts;
}

}  // namespace

double CellMarks::count_in(const Box& box, const Dims& cell) {
  double count = 1;
  for (const auto along : cell_counts(box, cell)) count *= static_cast<double>(along);
  return count;
}

CellMarks::CellMarks(Box box, Dims cell)
    : box_(std::move(box)),
      cell_(std::move(cell)),
      counts_(cell_counts(box_, cell_)),
      words_(ceil_div(product(counts_), word_bits)) {}

CellMarks::CellMarks(Box box, Dims cell, std::span<const std::int64_t> words)
    : box_(std::move(box)), cell_(std::move(cell)), counts_(cell_counts(box_, cell_)) {
  if (std::ssize(words) != ceil_div(product(counts_), word_bits))
    fail(Errc::invalid_argument, "malformed task: it has no mark for each stored chunk");
  words_.assign(words.begin(), words.end());
  for (const auto word : words) marked_count_ += std::popcount(static_cast<std::uint64_t>(word));
}

bool CellMarks::is_marked(std::int64_t place) const {
  return ((static_cast<std::uint64_t>(words_[place / word_bits]) >> (place % word_bits)) & 1U) != 0;
}

// It takes a step for each cell that it returns, however many indexes the range has.
Dims CellMarks::cells_along(std::size_t axis, Range range) const {
  const auto reach = range.step * (range.count - 1);
  const auto step = std::max<std::int64_t>(std::abs(range.step), 1);
  const auto first = box_.start[axis] + range.first + std::min<std::int64_t>(reach, 0);
  Dims cells;
  for (auto index = first; index <= first + std::abs(reach);) {
    const auto cell = index / cell_[axis];
    cells.push_back(cell - box_.start[axis] / cell_[axis]);
    index += ceil_div((cell + 1) * cell_[axis] - index, step) * step;
  }
  return cells;
}

void CellMarks::mark(std::span<const Range> ranges) {
  std::vector<Dims> cells;
  Dims lengths;
  for (std::size_t axis = 0; axis < ranges.size(); ++axis)
    lengths.push_back(std::ssize(cells.emplace_back(cells_along(axis, ranges[axis]))));
  Dims at(lengths.size());
  do {
    std::int64_t place = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) place = place * counts_[axis] + cells[axis][at[axis]];
    if (is_marked(place)) continue;
    words_[place / word_bits] |= static_cast<std::int64_t>(std::uint64_t{1} << (place % word_bits));
    ++marked_count_;
  } while (next_index(at, lengths));
}

std::vector<Box> CellMarks::parts() const {
  std::vector<Box> parts;
  Dims at(counts_.size());
  for (std::int64_t place = 0, count = product(counts_); place < count; ++place, next_index(at, counts_)) {
    if (!is_marked(place)) continue;
    auto& part = parts.emplace_back(box_);
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      const auto start = (box_.start[axis] / cell_[axis] + at[axis]) * cell_[axis];
      part.start[axis] = std::max(start, box_.start[axis]);
      part.shape[axis] = std::min(start + cell_[axis], box_.start[axis] + box_.shape[axis]) - part.start[axis];
    }
  }
  return parts;
}

}  // namespace shoal
