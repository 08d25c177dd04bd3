// Sorts the positions of a chunk by the part to which each element goes. The sort is stable.
//
// Argument: the number of parts. Input: an int32 part for each element; one that is out of range counts as the last.
// Output: the int32 positions in their new order. Extra outputs: the int32 place of each element in that order, and
// the int64 number of elements in each part.
#pragma once

#include "routines/base/items.hpp"

#include <span>

namespace shoal {

inline constexpr std::int64_t max_partition_parts = 1 << 20;

struct Partitioning {
  std::uint32_t parts, length;
  const std::uint32_t* input;
  std::uint32_t* order;
  std::uint32_t* places;
  std::int64_t* counts;
  std::uint32_t* scratch;

  SHOAL_BOTH_DEVICES std::uint32_t part_at(std::uint32_t position) const {
    const auto part = input[position];
    return part < parts - 1 ? part : parts - 1;
  }
};

Partitioning check_partition(const RoutineCall& call);
void partition_on_cpu(Device& device, const Partitioning& partition);
void partition_on_gpu(Device& device, const Partitioning& partition);
std::int64_t partition_scratch_on_cpu(const Routine& routine, std::span<const std::int64_t> arguments);
std::int64_t partition_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments);

// A GPU sorts by one digit of the parts at a time, and counts the digits in each of at most so many spans.
inline constexpr std::uint32_t partition_digits = 256;
inline constexpr std::uint32_t partition_spans = 4096;

}  // namespace shoal
