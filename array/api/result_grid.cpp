#include "array/api/result_grid.hpp"

#include "array/lower/values.hpp"
#include "core/ir/graph.hpp"

#include <algorithm>

namespace shoal {
namespace {

// A chunk that is shorter than the longest by this factor is a sliver, such as padding or a slice leaves.
constexpr std::int64_t sliver_ratio = 8;
// A shift along every axis of three makes a chunk straddle eight.
constexpr double max_operand_overlap = 8;

// Each joins the chunk before it, or at the start the one after.
Cuts without_slivers(const Cuts& cuts) {
  const auto least = ceil_div(cuts.longest(), sliver_ratio);
  Dims bounds{0};
  for (std::int64_t chunk = 1; chunk < cuts.count(); ++chunk) {
    const auto start = cuts.start(chunk);
    if (start - bounds.back() >= least &&
        (cuts.length(chunk) >= least || cuts.start(chunk + 1) - bounds.back() > 2 * cuts.longest()))
      bounds.push_back(start);
  }
  bounds.push_back(cuts.length());
  return std::ssize(bounds) == cuts.count() + 1 ? cuts : Cuts(std::move(bounds));
}

// Of equally large operands, the one with more chunks gives more tasks, and none of them has to join chunks.
auto rank_of(const Expression& operand) {
  double chunks = 1;
  double slivers = 0;
  for (const auto& cuts : operand.grid) {
    const auto count = without_slivers(cuts).count();
    chunks *= static_cast<double>(count);
    slivers += static_cast<double>(cuts.count() - count);
  }
  return std::tuple(product(operand.shape()), chunks, -slivers);
}

}  // namespace

Grid result_grid(const Dims& shape, std::span<const Expr> operands) {
  std::vector<std::pair<decltype(rank_of(*operands[0])), const Grid*>> ranked;
  std::int64_t usual_elements = 1;
  for (const auto& operand : operands) {
    ranked.emplace_back(rank_of(*operand), &operand->grid);
    usual_elements = std::max(usual_elements, largest_chunk(operand->grid));
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  Grid grid;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Cuts* chosen = nullptr;
    std::int64_t chosen_size = 0;
    bool is_disputed = false;
    for (const auto& [rank, own] : ranked) {
      if (axis + own->size() < shape.size()) continue;
      const auto& cuts = (*own)[axis + own->size() - shape.size()];
      if (cuts.length() != shape[axis]) continue;
      if (chosen == nullptr) std::tie(chosen, chosen_size) = std::pair(&cuts, std::get<0>(rank));
      is_disputed = is_disputed || (std::get<0>(rank) == chosen_size && cuts != *chosen);
    }
    grid.push_back(is_disputed ? without_slivers(*chosen) : *chosen);
  }
  return bounded(std::move(grid), usual_elements);
}

Grid bounded(Grid grid, std::int64_t usual_elements) {
  const auto elements = std::max(usual_elements, automatic_chunk_elements);
  if (largest_chunk(grid) / 2 <= elements) return grid;
  Dims longest;
  for (const auto& cuts : grid) longest.push_back(cuts.longest());
  const auto lengths = automatic_lengths(longest, elements);
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    const auto& cuts = grid[axis];
    // No cluster could compute all of it, but a slice may still be wanted.
    if (cuts.length() / lengths[axis] > max_graph_nodes) continue;
    Dims bounds;
    for (std::int64_t chunk = 0; chunk < cuts.count(); ++chunk) {
      bounds.push_back(cuts.start(chunk));
      while (cuts.start(chunk + 1) - bounds.back() > lengths[axis]) bounds.push_back(bounds.back() + lengths[axis]);
    }
    bounds.push_back(cuts.length());
    grid[axis] = Cuts(std::move(bounds));
  }
  return grid;
}

Expr suited_to(const Grid& result, const Expr& operand) {
  if (operand->as<expr::Constant>() != nullptr || operand->as<expr::Position>() != nullptr) return operand;
  auto wanted = operand->grid;
  bool is_nested = true;
  for (std::size_t axis = 0; const auto& each : broadcast_map(operand->grid, result)) {
    if (each.axis != AxisMap::fixed) wanted[axis] = result[each.axis];
    is_nested = is_nested && wanted[axis].refines(operand->grid[axis]);
    ++axis;
  }
  const auto* tailored = operand->as<expr::Tailored>();
  const bool suits_itself = tailored != nullptr && tailored->build_in;
  return is_nested && !suits_itself ? operand : rechunk(operand, std::move(wanted), max_operand_overlap);
}

}  // namespace shoal
