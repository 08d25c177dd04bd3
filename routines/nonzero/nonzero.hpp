// Lists the positions at which a chunk of bools is true.
//
// Arguments: the position of its first element, and the bytes of a position (4 or 8). The output has room for as many
// as a first run has counted.
#pragma once

#include "routines/base/items.hpp"

#include <span>

namespace shoal {

// The parts into which a GPU cuts the chunk.
inline constexpr int nonzero_parts = 1024;

struct Nonzero {
  const std::uint8_t* mask;
  std::int64_t length;
  std::int64_t first;
  void* output;
  std::int64_t count;
  bool is_wide;
  std::int64_t* counts_of_parts;

  SHOAL_BOTH_DEVICES void write(std::int64_t place, std::int64_t at) const {
    if (is_wide) {
      static_cast<std::int64_t*>(output)[place] = first + at;
    } else {
      static_cast<std::int32_t*>(output)[place] = static_cast<std::int32_t>(first + at);
    }
  }
};

Nonzero check_nonzero(const RoutineCall& call);
void nonzero_on_cpu(Device& device, const Nonzero& nonzero);
void nonzero_on_gpu(Device& device, const Nonzero& nonzero);
std::int64_t nonzero_scratch(const Routine& routine, std::span<const std::int64_t> arguments);

}  // namespace shoal
