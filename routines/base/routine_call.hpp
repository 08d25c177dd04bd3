#pragma once

#include "core/ir/piece.hpp"
#include "routines/base/items.hpp"

namespace shoal {

// One task of a routine, with its buffers on the device.
struct RoutineCall {
  const Routine& routine;
  std::span<const std::int64_t> arguments;
  std::span<const Bytes> inputs;
  Bytes output;
  std::span<const Bytes> extra_outputs{};
  Bytes scratch{};  // as much as its row asks for, with any contents
};

// For a routine's check of its call. These throw Errc::invalid_argument.

void require_of_call(bool holds);
// The start of the buffer, which must hold exactly an array of this shape.
std::byte* sized(Bytes buffer, const Dims& shape, DType dtype);
// The arguments, which must be so many, and none negative.
template <std::size_t count>
std::array<std::int64_t, count> arguments_of(std::span<const std::int64_t> arguments) {
  std::array<std::int64_t, count> all{};
  require_of_call(arguments.size() == count);
  for (std::size_t i = 0; i < count; ++i) {
    all[i] = arguments[i];
    require_of_call(all[i] >= 0 && all[i] <= max_elements);
  }
  return all;
}
// The first three arguments, which must be the shape of the first input.
AroundAxis shape_around_axis(const RoutineCall& call);

}  // namespace shoal
