#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"
#include "core/ir/piece.hpp"
#include "core/ir/scalar_value.hpp"

#include <shoal/creation.hpp>

#include <algorithm>

namespace shoal {
namespace {

// The persisted array that an elementwise chain starts from, if it has the same chunks.
Expr persisted_source(Expr model) {
  while (model->as<expr::Stored>() == nullptr) {
    if (model->as<expr::Apply>() == nullptr && model->as<expr::Cast>() == nullptr) return {};
    const auto input = std::ranges::find_if(model->inputs, [&](const Expr& each) {
      return each->grid == model->grid && each->as<expr::View>() == nullptr && each->as<expr::Constant>() == nullptr;
    });
    if (input == model->inputs.end()) return {};
    model = Expr(*input);
  }
  return model;
}

}  // namespace

Array zeros_like(const Array& model, const LikeOptions& options) { return full_like(model, 0, options); }
Array ones_like(const Array& model, const LikeOptions& options) { return full_like(model, 1, options); }

Array full_like(const Array& model, Scalar value, const LikeOptions& options) {
  const auto dtype = options.dtype.value_or(model.dtype());
  const auto bits = scalar_bits(value, dtype);
  const auto source = persisted_source(expression_of(model));
  if (!source || is_complex(value.dtype())) return array_of(filled(value, dtype, expression_of(model)->grid));
  // Each task names the model's chunk as an input that it never reads, and so follows it to its worker.
  return array_of(blocks(Program{.instructions = {{Opcode::scalar, dtype}}, .scalars = {bits}}, dtype, source->grid,
                         {source}, ReplayKey("full_like"), [](std::int64_t chunk, const Box& box) {
                           expr::BlockTask task{{{0, chunk}}};
                           if (product(box.shape) > 0) append(task.arguments, {{product(box.shape)}, {{0, {1}}}});
                           return task;
                         }));
}

}  // namespace shoal
