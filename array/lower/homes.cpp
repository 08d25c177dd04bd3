#include "array/lower/homes.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace shoal {
namespace {

Home home_at(double fraction) {
  constexpr double last = std::numeric_limits<Home>::max();
  return static_cast<Home>(1 + std::min(fraction * last, last - 1));
}

class HomeFinder {
 public:
  explicit HomeFinder(const Grid& grid)
      : grid_(grid),
        first_(grid.size()),
        end_(chunk_counts(grid)),
        strides_(row_major_strides(end_)),
        size_(static_cast<double>(product(shape_of(grid)))) {}

  std::vector<Home> find() && {
    homes_.resize(chunk_count(grid_));
    if (homes_.size() > 1 && size_ > 0) halve();
    return std::move(homes_);
  }

  Home find_one(std::int64_t chunk) && {
    if (product(end_) == 1 || size_ == 0) return no_home;
    while (const auto axis = longest_axis()) {
      const auto middle = (first_[*axis] + end_[*axis]) / 2;
      const auto end = std::exchange(end_[*axis], middle);
      if (chunk / strides_[*axis] % grid_[*axis].count() < middle) continue;
      passed_ += elements();
      first_[*axis] = middle;
      end_[*axis] = end;
    }
    return home_at((passed_ + elements() / 2) / size_);
  }

 private:
  std::int64_t length(std::size_t axis) const {
    return grid_[axis].start(end_[axis]) - grid_[axis].start(first_[axis]);
  }

  double elements() const {
    double count = 1;
    for (std::size_t axis = 0; axis < grid_.size(); ++axis) count *= static_cast<double>(length(axis));
    return count;
  }

  // Of those along which the present part has several chunks.
  std::optional<std::size_t> longest_axis() const {
    std::optional<std::size_t> longest;
    for (std::size_t axis = 0; axis < grid_.size(); ++axis) {
      if (end_[axis] - first_[axis] > 1 && (!longest || length(axis) > length(*longest))) longest = axis;
    }
    return longest;
  }

  void halve() {
    const auto longest = longest_axis();
    if (!longest) {
      const auto own = elements();
      homes_[offset_of(first_, strides_)] = home_at((passed_ + own / 2) / size_);
      passed_ += own;
      return;
    }
    const auto middle = (first_[*longest] + end_[*longest]) / 2;
    for (auto* bound : {&end_[*longest], &first_[*longest]}) {
      const auto whole = std::exchange(*bound, middle);
      halve();
      *bound = whole;
    }
  }

  const Grid& grid_;
  std::vector<Home> homes_;
  Dims first_, end_;  // the chunks of the present part
  Dims strides_;
  double size_;
  double passed_ = 0;
};

// The groups along one axis, by the chunks at which they begin.
struct AxisGroups {
  Dims starts;
  std::int64_t longest = 0;  // in elements
  std::int64_t most_chunks = 0;

  void halve(const Cuts& cuts) {
    Dims halved{0};
    longest = most_chunks = 0;
    for (std::size_t group = 1; group < starts.size(); ++group) {
      for (const auto end : {(starts[group - 1] + starts[group]) / 2, starts[group]}) {
        if (end == halved.back()) continue;
        longest = std::max(longest, cuts.start(end) - cuts.start(halved.back()));
        most_chunks = std::max(most_chunks, end - halved.back());
        halved.push_back(end);
      }
    }
    starts = std::move(halved);
  }
};

bool are_within(std::span<const AxisGroups> axes, const GroupBounds& bounds) {
  double count = 1;
  double elements = 1;
  double chunks = 1;
  for (const auto& axis : axes) {
    count *= static_cast<double>(axis.starts.size() - 1);
    elements *= static_cast<double>(axis.longest);
    chunks *= static_cast<double>(axis.most_chunks);
  }
  return chunks == 1 || (count >= static_cast<double>(bounds.least_count) && elements <= bounds.most_elements &&
                         chunks <= static_cast<double>(bounds.most_chunks));
}

}  // namespace

std::vector<Home> homes_of(const Grid& grid) { return HomeFinder(grid).find(); }
Home home_of(const Grid& grid, std::int64_t chunk) { return HomeFinder(grid).find_one(chunk); }

std::vector<Home> contiguous_homes(std::int64_t chunks) {
  std::vector<Home> homes(chunks);
  for (std::int64_t chunk = 0; chunk < chunks && chunks > 1; ++chunk)
    homes[chunk] = home_at((static_cast<double>(chunk) + 0.5) / static_cast<double>(chunks));
  return homes;
}

Grid grouped(const Grid& grid, const GroupBounds& bounds) {
  std::vector<AxisGroups> axes;
  for (const auto& cuts : grid) axes.push_back({{0, cuts.count()}, cuts.length(), cuts.count()});
  while (!are_within(axes, bounds)) {
    const auto longest = std::ranges::max_element(
        axes, {}, [](const AxisGroups& axis) { return axis.most_chunks > 1 ? axis.longest : -1; });
    longest->halve(grid[longest - axes.begin()]);
  }
  Grid groups;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    for (auto& start : axes[axis].starts) start = grid[axis].start(start);
    groups.emplace_back(std::move(axes[axis].starts));
  }
  return groups;
}

}  // namespace shoal
