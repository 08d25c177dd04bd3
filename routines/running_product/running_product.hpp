// Running products along one axis of a chunk of int64, float64 or complex128.
//
// A line is cut into spans. The product of a span is kept as a fraction and a power of two, since it may overflow
// where no running product does. The products before a span give its carry, from which it is multiplied up in order.
//
// Arguments: outer, length, inner, and a ProductStep, which says what the inputs and the outputs are.
#pragma once

#include "core/ir/dtype_table.hpp"
#include "routines/base/items.hpp"

namespace shoal {

inline constexpr std::int64_t product_span_length = 4096;

enum class ProductStep : std::uint8_t {
  span_products,  // from the values to the fraction of each span, with its int64 exponent as an extra output
  carries,        // from whole lines of those two to the carry of each span
  running,        // from the values, and the carries unless each line is one span, to the result
};

struct RunningProduct {
  AroundAxis shape;
  DType dtype;
  ProductStep step;
  std::int64_t spans;  // in each line of the first input
  const void* input;
  void* output = nullptr;
  std::int64_t* exponents = nullptr;
  const void* carries = nullptr;
};

RunningProduct check_running_product(const RoutineCall& call);
void run_running_product(Device& device, const RunningProduct& product);

}  // namespace shoal
