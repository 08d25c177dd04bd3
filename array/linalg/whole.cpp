#include "array/linalg/whole.hpp"

#include "array/api/blocks.hpp"
#include "array/api/lines.hpp"
#include "core/base/byte_size.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/linalg.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal {
namespace {

// The same array, which cannot be lowered for a cluster whose workers have less memory.
Expr within_memory(const Expr& matrices, double bytes) {
  const auto build = [=](const expr::Inputs& inputs, const Capacity& capacity) {
    if (bytes <= static_cast<double>(capacity.memory_bytes)) return inputs[0];
    fail(Errc::out_of_memory,
         "a matrix of {} by {} is factorised on one worker, which needs {} for that, but may use {}; if one side is at "
         "least "
         "twice the other, svdvals, the reduced qr, and svd with full_matrices false are spread over the workers",
         inputs[0]->shape().end()[-2], inputs[0]->shape().back(),
         format_bytes(static_cast<std::int64_t>(std::min(bytes, 0x1p62))), format_bytes(capacity.memory_bytes));
  };
  return make_sibling(expr::Tailored{build}, matrices->dtype, matrices->shared_grid, {matrices});
}

}  // namespace

std::vector<Array> factorised(const char* routine, const Array& a, std::int64_t vector_columns,
                              const std::vector<FactorOutput>& outputs) {
  const auto rows = rows_of(a);
  const auto columns = columns_of(a);
  auto input = expression_of(a);
  const auto largest = product(checked_dims({rows, std::max(columns, vector_columns)}));
  const auto usual = usual_elements(input->grid);
  // The input, and twice that as scratch.
  auto bytes = 3 * static_cast<double>(rows * columns * item_bytes(a.dtype()));
  Words bytes_each;
  for (const auto& [dtype, shape] : outputs)
    bytes += static_cast<double>(bytes_each.emplace_back(product(shape) * item_bytes(dtype)));
  if (largest > usual) input = within_memory(input, bytes);

  const auto stack = with_at_most(stack_grid(a), usual / largest);
  const auto grid_of = [&](const Dims& shape) {
    auto grid = stack;
    for (const auto length : shape) grid.push_back(Cuts::whole(length));
    return grid;
  };
  const auto task_for = [=, rank = stack.size()](std::int64_t chunk, const Box& box) {
    const auto count = product({box.shape.begin(), box.shape.begin() + static_cast<std::ptrdiff_t>(rank)});
    expr::BlockTask task{
        {{0, chunk}},
        {count, rows, columns, vector_columns},
        cost_of_operations(8 * static_cast<double>(count * largest) * static_cast<double>(std::min(rows, columns)))};
    for (std::size_t i = 1; i < bytes_each.size(); ++i) task.extra_output_bytes.push_back(count * bytes_each[i]);
    return task;
  };
  const auto column_major = matrix_transpose(array_of(rechunk(input, grid_of({rows, columns}))));
  const auto tasks = blocks(Routine{routine, a.dtype()}, outputs[0].dtype, grid_of(outputs[0].shape),
                            {expression_of(column_major)}, ReplayKey(routine, vector_columns), task_for);
  std::vector results{array_of(tasks)};
  for (std::uint32_t i = 1; i < outputs.size(); ++i)
    results.push_back(array_of(extra_output(tasks, i, outputs[i].dtype, grid_of(outputs[i].shape))));
  return results;
}

TamedMatrices::TamedMatrices(const char* function, const Array& a) : function_(function) {
  const auto size = maximum(abs(real(a)), abs(imag(a))).max({.axis = {-2, -1}, .keepdims = true});
  is_finite_ = isfinite(size);
  scale_ = where(is_finite_ && size > 0 && (size > 0x1p30 || size < 0x1p-30), size, 1);
  const auto scaled = is_complex(a.dtype()) ? make_complex(real(a) / scale_, imag(a) / scale_) : a / scale_;
  matrices_ = where(is_finite_, scaled, 0);
}

Array TamedMatrices::rescaled(const Array& values) const { return values * squeeze(scale_, -1); }

Array TamedMatrices::checked(const Array& result, const Array& failures) const {
  return guarded(guarded(result, failures.any(), fmt::format("{}: the iteration did not converge", function_)),
                 !is_finite_.all(), fmt::format("{}: a matrix holds NaN or infinity", function_));
}

}  // namespace shoal
