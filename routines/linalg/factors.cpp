#include "routines/linalg/factors.hpp"

#include "routines/linalg/moves.hpp"
#include "routines/linalg/solver.hpp"

#include <algorithm>

namespace shoal {
namespace {

// Matrices that the solver may destroy.
Matrices copy_of_input(SolverTask& task, std::int64_t rows, std::int64_t columns) {
  task.in(task.call.inputs[0], rows, columns);
  const auto copy = task.take(rows, columns);
  task.copy_input(copy);
  return copy;
}

Matrices extra_output(const SolverTask& task, std::size_t index, std::int64_t rows, std::int64_t columns) {
  require_of_call(index < task.call.extra_outputs.size());
  return task.in(task.call.extra_outputs[index], rows, columns);
}

}  // namespace

void run_qr(Device& device, const RoutineCall& call) {
  const auto [count, rows, columns, q_columns] = arguments_of<4>(call.arguments);
  const auto shorter = std::min(rows, columns);
  require_of_call(q_columns == 0 || q_columns == shorter || q_columns == rows);
  SolverTask task(device, call);
  const auto r = task.in(call.output, columns, std::max(q_columns, shorter));
  const auto q = extra_output(task, 0, rows, q_columns);
  const bool is_in_place = q_columns == columns;
  const auto a = is_in_place ? q : copy_of_input(task, rows, columns);
  if (is_in_place) task.copy_input(a);
  const auto scales = task.take(shorter, 1);
  task.solver->qr(a, scales);
  transpose_upper(device, r, a);
  if (q.empty()) return;
  if (!is_in_place) copy_columns(device, q, a);
  task.solver->form_q(q, scales);
}

void run_svd(Device& device, const RoutineCall& call) {
  const auto [count, rows, columns, u_columns] = arguments_of<4>(call.arguments);
  require_of_call(rows >= columns && (u_columns == 0 || u_columns == rows));
  SolverTask task(device, call);
  const auto values = task.in(call.output, columns, 1, info(call.routine.dtype).real);
  task.solver->svd(copy_of_input(task, rows, columns), values, extra_output(task, 0, rows, u_columns),
                   extra_output(task, 1, columns, u_columns == 0 ? 0 : columns), task.numbers(2));
}

void run_eigh(Device& device, const RoutineCall& call) {
  const auto [count, rows, columns, vector_count] = arguments_of<4>(call.arguments);
  require_of_call(rows == columns && (vector_count == 0 || vector_count == rows));
  SolverTask task(device, call);
  const auto vectors = extra_output(task, 0, rows, vector_count);
  if (!vectors.empty()) task.copy_input(vectors);
  task.solver->eigh(vectors.empty() ? copy_of_input(task, rows, rows) : vectors,
                    task.in(call.output, rows, 1, info(call.routine.dtype).real), !vectors.empty(), task.numbers(1));
}

void run_eig(Device& device, const RoutineCall& call) {
  const auto [count, rows, columns, vector_count] = arguments_of<4>(call.arguments);
  require_of_call(rows == columns && (vector_count == 0 || vector_count == rows));
  SolverTask task(device, call);
  const auto values = task.in(call.output, is_complex(call.routine.dtype) ? rows : 2 * rows, 1);
  task.solver->eig(copy_of_input(task, rows, rows), values, extra_output(task, 0, rows, vector_count), task.numbers(1));
}

// A copy of the matrices, and an estimate of the library's workspace.
std::int64_t factor_scratch(const Routine& routine, std::span<const std::int64_t> arguments) {
  const auto [count, rows, columns, vectors] = arguments_of<4>(arguments);
  require_of_call(product(checked_dims({count, rows, columns})) < 1LL << 50);
  return (2 * count * rows * columns + count * (columns + 4)) * item_bytes(routine.dtype) + 8 * Workspace::alignment;
}

}  // namespace shoal
