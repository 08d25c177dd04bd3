#include "routines/linalg/panels.hpp"

#include "routines/linalg/moves.hpp"
#include "routines/linalg/solver.hpp"

namespace shoal {
namespace {

// The addresses of two stacks, and the padding of a few buffers.
std::int64_t addresses_bytes(std::int64_t count) { return 2 * count * 8 + 8 * Workspace::alignment; }

struct PanelShape {
  explicit PanelShape(std::span<const std::int64_t> arguments) {
    require_of_call(arguments.size() >= 4);
    const auto all = arguments_of<4>(arguments.first(4));
    count = all[0];
    rows = all[1];
    offset = all[2];
    width = all[3];
    require_of_call(width > 0 && offset + width <= rows && product(checked_dims({count, rows, width})) < 1LL << 50);
  }

  Matrices on_diagonal(const Matrices& panel) const { return panel.rows_from(offset, width); }
  Matrices below(const Matrices& panel) const { return panel.rows_from(offset + width, rows - offset - width); }
  Matrices not_above(const Matrices& panel) const { return panel.rows_from(offset, rows - offset); }

  std::int64_t count, rows, offset, width;
};

}  // namespace

void run_cholesky(Device& device, const RoutineCall& call) {
  const PanelShape shape(call.arguments);
  SolverTask task(device, call);
  const auto panel = task.in(call.output, shape.rows, shape.width);
  task.copy_input(panel);
  task.solver->cholesky(shape.on_diagonal(panel), task.numbers(0));
  zero_above(device, panel, shape.offset);
  if (!shape.below(panel).empty())
    task.solver->solve(shape.on_diagonal(panel), shape.below(panel), {.adjoint_on_right = true});
}

void run_cholesky_update(Device& device, const RoutineCall& call) {
  const PanelShape shape(call.arguments);
  SolverTask task(device, call);
  const auto panel = task.in(call.output, shape.rows, shape.width);
  task.copy_input(panel);
  for (const auto input : call.inputs.subspan(1)) {
    const auto earlier = task.in(input, shape.rows, std::ssize(input) / (panel.size_bytes() / shape.width));
    task.solver->subtract_product(shape.not_above(panel), shape.not_above(earlier), shape.on_diagonal(earlier), true);
  }
}

void run_lu(Device& device, const RoutineCall& call) {
  const PanelShape shape(call.arguments);
  SolverTask task(device, call);
  const auto panel = task.in(call.output, shape.rows, shape.width);
  auto* orders = task.numbers(0, shape.rows + row_order_extras);
  auto* pivots = task.workspace.take<int>(shape.count * shape.width);
  auto* info = task.workspace.take<int>(shape.count);
  task.copy_input(panel);
  task.solver->lu(shape.not_above(panel), pivots, info);
  order_from_pivots(device, panel, shape.offset, pivots, info, orders);
}

void run_substitute(Device& device, const RoutineCall& call) {
  const PanelShape shape(call.arguments);
  const auto [columns, lower, unit_diagonal] = arguments_of<3>(call.arguments.subspan(4));
  require_of_call(call.inputs.size() == 2 || call.inputs.size() == 3);
  SolverTask task(device, call);
  const auto sides = task.in(call.output, shape.rows, columns);
  const auto panel = task.in(call.inputs[1], shape.rows, shape.width);
  if (call.inputs.size() == 3) {
    const auto orders = task.in(call.inputs[2], shape.rows + row_order_extras, 1, DType::int32);
    copy_in_order(device, sides, task.in(call.inputs[0], shape.rows, columns), reinterpret_cast<int*>(orders.data));
  } else {
    task.copy_input(sides);
  }
  task.solver->solve(shape.on_diagonal(panel), shape.on_diagonal(sides), {lower != 0, unit_diagonal != 0});
  const auto others = [&](const Matrices& all) {
    return lower != 0 ? shape.below(all) : all.rows_from(0, shape.offset);
  };
  if (!others(sides).empty())
    task.solver->subtract_product(others(sides), others(panel), shape.on_diagonal(sides), false);
}

// The pivots, and the workspace for one matrix.
std::int64_t panel_scratch(const Routine& routine, std::span<const std::int64_t> arguments) {
  const PanelShape shape(arguments);
  return shape.count * (shape.width + 1) * 4 + shape.rows * shape.width * item_bytes(routine.dtype) +
         addresses_bytes(shape.count);
}

std::int64_t substitute_scratch(const Routine& /*routine*/, std::span<const std::int64_t> arguments) {
  return addresses_bytes(PanelShape(arguments).count);
}

}  // namespace shoal
