#include "array/linalg/panels.hpp"

#include "array/api/blocks.hpp"
#include "array/api/lines.hpp"
#include "routines/linalg/moves.hpp"

#include <shoal/elementwise.hpp>

#include <algorithm>

namespace shoal {
namespace {

// The tasks number half the square of the panels.
constexpr std::int64_t max_panels = 256;
constexpr std::int64_t min_panel_elements = 256;
constexpr std::int64_t width_step = 32;

using TaskForPanel = std::function<expr::BlockTask(std::int64_t chunk, const Box& box)>;

// Panels are stored as (..., columns, rows).
const Cuts& cuts_of(const Expr& panels) { return panels->grid.end()[-2]; }
Array from_panels(const Expr& panels) { return matrix_transpose(array_of(panels)); }

Expr in_panels(const Array& a, const Grid& stack, const Cuts& columns) {
  const auto slabs = rechunk(expression_of(a), joined(stack, {Cuts::whole(rows_of(a)), columns}));
  return expression_of(matrix_transpose(array_of(slabs)));
}

Expr square_in_panels(const Array& a) {
  const auto width = panel_width(a);
  const auto stack = with_at_most(stack_grid(a), usual_elements(expression_of(a)->grid) / (rows_of(a) * width));
  return in_panels(a, stack, Cuts::regular(rows_of(a), width));
}

Expr sides_in_panels(const Array& sides, const Expr& panels) {
  const auto& grid = expression_of(sides)->grid;
  const Grid stack(panels->grid.begin(), panels->grid.end() - 2);
  const auto elements = std::max(largest_chunk(grid), largest_chunk(panels->grid));
  const auto width = std::max<std::int64_t>(elements / largest_chunk(stack) / rows_of(sides), 1);
  return in_panels(
      sides, stack,
      grid.end()[-2].count() == 1 ? subdivided(grid.back(), width) : Cuts::regular(columns_of(sides), width));
}

expr::BlockTask untouched(std::int64_t chunk) { return {.inputs = {{0, chunk}}, .is_its_input = true}; }

// A task that writes this box, with the arguments that describe one of the panels.
expr::BlockTask panel_task(const Cuts& cuts, std::int64_t panel, std::int64_t chunk, const Box& box) {
  return {{{0, chunk}},
          {matrices_in(box), cuts.length(), cuts.start(panel), cuts.length(panel)},
          cost_of_operations(static_cast<double>(product(box.shape)) * static_cast<double>(cuts.length(panel)))};
}

Expr step(const char* routine, const std::vector<Expr>& inputs, const ReplayKey& key, TaskForPanel task_for) {
  const auto& first = *inputs[0];
  return blocks(Routine{routine, first.dtype}, first.dtype, first.grid, inputs, ReplayKey(routine, key),
                std::move(task_for));
}

// The same panels, with one factorised. Its tasks write so many int32 for each matrix too.
Expr finished(const char* routine, const Expr& panels, std::int64_t panel, std::int64_t numbers) {
  return step(routine, {panels}, ReplayKey("", panel), [=, cuts = cuts_of(panels)](std::int64_t chunk, const Box& box) {
    if (chunk % cuts.count() != panel) return untouched(chunk);
    auto task = panel_task(cuts, panel, chunk, box);
    task.extra_output_bytes = {matrices_in(box) * numbers * item_bytes(DType::int32)};
    return task;
  });
}

// Those numbers, as (..., panel, number).
Expr numbers_of(const std::vector<Expr>& steps, std::int64_t numbers) {
  auto grid = steps[0]->grid;
  grid.end()[-2] = Cuts::regular(std::ssize(steps), 1);
  grid.back() = Cuts::whole(numbers);
  const auto pick = [count = steps.size()](std::int64_t chunk) { return expr::InputChunk{chunk % count, chunk, 1}; };
  return picked(std::move(grid), steps, ReplayKey("numbers of panels"), pick, DType::int32);
}

// Applies one panel of a triangle to the chunks of the sides from `first` on. The inputs are the sides, the panels, and
// perhaps the array whose chunks, or whose first extra outputs, are the row orders.
Expr eliminated(const std::vector<Expr>& inputs, std::int64_t panel, const linalg::TriangularOptions& use,
                std::int64_t first = 0, std::uint32_t orders_output = 0) {
  const auto task_for = [=, cuts = cuts_of(inputs[1]), count = cuts_of(inputs[0]).count(),
                         has_orders = inputs.size() == 3](std::int64_t chunk, const Box& box) {
    if (chunk % count < first) return untouched(chunk);
    auto task = panel_task(cuts, panel, chunk, box);
    task.arguments.insert(task.arguments.end(), {box.shape.end()[-2], use.lower ? 1 : 0, use.unit_diagonal ? 1 : 0});
    const auto own = chunk / count * cuts.count() + panel;
    task.inputs.push_back({1, own});
    if (has_orders) task.inputs.push_back({2, own, orders_output});
    return task;
  };
  return step("substitute", inputs, ReplayKey("", panel, use.lower, use.unit_diagonal, first, orders_output), task_for);
}

// `inputs` as for eliminated().
Expr swept(std::vector<Expr> inputs, const linalg::TriangularOptions& use) {
  const auto count = cuts_of(inputs[1]).count();
  for (std::int64_t done = 0; done < count; ++done)
    inputs[0] = eliminated(inputs, use.lower ? done : count - 1 - done, use);
  return inputs[0];
}

}  // namespace

std::int64_t panel_width(const Array& a) {
  const auto size = rows_of(a);
  const auto elements = std::max(largest_chunk(expression_of(a)->grid), min_panel_elements);
  const auto width = std::max(elements / size, ceil_div(size, max_panels));
  if (width >= size) return size;
  return width > 2 * width_step ? width - width % width_step : width;
}

CholeskyFactor cholesky_by_panels(const Array& a, std::int64_t at_once) {
  auto panels = square_in_panels(a);
  const auto cuts = cuts_of(panels);
  std::vector<Expr> steps;
  for (std::int64_t panel = 0; panel < cuts.count(); ++panel) {
    steps.push_back(finished("cholesky", panels, panel, 1));
    // The next panel is brought up to date at once, and the later ones when enough is due.
    const auto task_for = [=](std::int64_t chunk, const Box& box) {
      const auto own = chunk % cuts.count();
      if (own <= panel || (own > panel + 1 && (panel + 1) % at_once != 0)) return untouched(chunk);
      auto task = panel_task(cuts, own, chunk, box);
      for (auto earlier = panel - panel % at_once; earlier <= panel; ++earlier)
        task.inputs.push_back({0, chunk - own + earlier});
      task.cost = std::min(task.cost, max_elements / max_panels) * (1 + panel % at_once);
      return task;
    };
    panels = step("cholesky_update", {steps.back()}, ReplayKey("", panel, at_once), task_for);
  }
  return {from_panels(steps.back()), array_of(numbers_of(steps, 1)).any()};
}

Array substituted(const Array& triangles, const Array& sides, const linalg::TriangularOptions& options) {
  const auto panels = square_in_panels(triangles);
  return from_panels(swept({sides_in_panels(sides, panels), panels}, options));
}

LuFactors::LuFactors(const Array& a) : panels_(square_in_panels(a)) {
  const auto numbers = rows_of(a) + row_order_extras;
  std::vector<Expr> steps;
  for (std::int64_t panel = 0, count = cuts_of(panels_).count(); panel < count; ++panel) {
    const auto& done = steps.emplace_back(finished("lu", panels_, panel, numbers));
    panels_ = eliminated({done, done, done}, panel, {.lower = true, .unit_diagonal = true}, panel + 1, 1);
  }
  orders_ = numbers_of(steps, numbers);
}

Array LuFactors::solve(const Array& sides) const {
  const auto halfway =
      swept({sides_in_panels(sides, panels_), panels_, orders_}, {.lower = true, .unit_diagonal = true});
  return from_panels(swept({halfway, panels_}, {}));
}

Array LuFactors::is_singular() const { return array_of(orders_)[{ellipsis, -1}].any(-1); }
Array LuFactors::has_odd_swaps() const { return array_of(orders_)[{ellipsis, -2}].sum(-1) % 2 != 0; }
Array LuFactors::pivots() const { return linalg::diagonal(array_of(panels_)); }

}  // namespace shoal
