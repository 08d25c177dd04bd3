#include "routines/matmul/matmul.hpp"

#include "device/device.hpp"

namespace shoal {

MatrixTimesVector as_matrix_times_vector(const MatrixProduct& p) {
  const bool transposed = p.n == 1 ? p.a_transposed : !p.b_transposed;
  const auto length = p.m * p.n;
  return {transposed ? p.k : length, transposed ? length : p.k, transposed, p.n == 1 ? p.a : p.b, p.n == 1 ? p.b : p.a};
}

void start_sum(Device& device, const Matmul& matmul) {
  const auto& p = matmul.front();
  if (p.sum_so_far != nullptr)
    device.copy(p.output, p.sum_so_far, p.batch * p.m * p.n * item_bytes(product_dtype(p.dtype)));
}

Matmul check_matmul(const RoutineCall& call) {
  const auto dtype = call.routine.dtype;
  const auto arguments = call.arguments;
  require_of_call(is_inexact(dtype));
  require_of_call(arguments.size() > 6 && call.inputs.size() / 2 == arguments.size() - 6);
  const auto [batch, m, n] = std::tuple(arguments[0], arguments[1], arguments[2]);
  const auto [a_transposed, b_transposed, symmetric] =
      std::tuple(arguments[3] != 0, arguments[4] != 0, arguments[5] != 0);
  require_of_call(!symmetric || (m == n && a_transposed != b_transposed));
  const auto* sum_so_far =
      call.inputs.size() % 2 != 0 ? sized(call.inputs.back(), {batch, m, n}, product_dtype(dtype)) : nullptr;
  Matmul products;
  for (std::size_t pair = 0; pair < call.inputs.size() / 2; ++pair) {
    const auto k = arguments[6 + pair];
    require_of_call(k > 0);
    products.push_back({batch, m, n, k, dtype, a_transposed, b_transposed, pair > 0 || sum_so_far != nullptr,
                        sized(call.inputs[2 * pair], {batch, m, k}, dtype),
                        sized(call.inputs[2 * pair + 1], {batch, k, n}, dtype),
                        sized(call.output, {batch, m, n}, product_dtype(dtype)), pair == 0 ? sum_so_far : nullptr,
                        symmetric, call.scratch.data()});
  }
  return products;
}

}  // namespace shoal
