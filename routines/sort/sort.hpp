// Sorts each line of a chunk, stably, in the order of routines/base/order.hpp. `sort` writes the values, and `argsort`
// their int64 positions within the line.
//
// Arguments: the number of lines, and their length. Each line is contiguous.
#pragma once

#include "routines/base/items.hpp"
#include "routines/base/order.hpp"

#include <span>

namespace shoal {

inline constexpr std::int64_t max_sorted_length = 1 << 30;

struct Sort {
  DType dtype;
  std::int64_t lines, length;
  const void* input;
  void* output;
  std::span<std::byte> scratch;

  std::int64_t count() const { return lines * length; }
};

Sort check_sort(const RoutineCall& call);
void sort_on_cpu(Device& device, const Sort& sort);
void sort_on_gpu(Device& device, const Sort& sort);
std::int64_t sort_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments);

Sort check_argsort(const RoutineCall& call);
void argsort_on_cpu(Device& device, const Sort& sort);
void argsort_on_gpu(Device& device, const Sort& sort);
std::int64_t argsort_scratch_on_cpu(const Routine& routine, std::span<const std::int64_t> arguments);
std::int64_t argsort_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments);

}  // namespace shoal
