#include "routines/nonzero/nonzero.hpp"

#include "routines/base/routine_call.hpp"

namespace shoal {

Nonzero check_nonzero(const RoutineCall& call) {
  const auto [first, index_bytes] = arguments_of<2>(call.arguments);
  require_of_call(call.inputs.size() == 1 && (index_bytes == 4 || index_bytes == 8));
  return {.mask = reinterpret_cast<std::uint8_t*>(call.inputs[0].data()),
          .length = std::ssize(call.inputs[0]),
          .first = first,
          .output = call.output.data(),
          .count = std::ssize(call.output) / index_bytes,
          .is_wide = index_bytes == 8,
          .counts_of_parts = reinterpret_cast<std::int64_t*>(call.scratch.data())};
}

void nonzero_on_cpu(Device& /*device*/, const Nonzero& nonzero) {
  const auto own = nonzero;
  // Every position is written, and the next overwrites it unless it counts. A branch would be mispredicted.
  for (std::int64_t at = 0, found = 0; at < own.length && found < own.count; found += own.mask[at++] != 0 ? 1 : 0)
    own.write(found, at);
}

std::int64_t nonzero_scratch(const Routine& /*routine*/, std::span<const std::int64_t> /*arguments*/) {
  return nonzero_parts * item_bytes(DType::int64);
}

}  // namespace shoal
