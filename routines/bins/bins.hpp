// Counts the values of a chunk that fall in each bin.
//
// Argument: the number of bins. Inputs: the values, and then the float64 edges if the Routine is too small for them.
// Without edges the values are the numbers of bins, and one more count at the end of the output has all other values.
#pragma once

#include "core/ir/dtype_table.hpp"
#include "routines/base/items.hpp"
#include "routines/bins/edges.hpp"

namespace shoal {

inline constexpr std::int64_t max_bins = 1 << 27;  // every chunk's counts are held whole
// As many as fit in the parameters of a CUDA kernel.
inline constexpr std::int64_t max_edges_in_routine = 4090;

// The Routine for these rising edges, which holds them unless they are too many. It is no part of a graph's structure,
// so calls with other edges share their plans.
Routine histogram_routine(DType dtype, std::span<const double> edges);

struct Bins {
  std::int64_t count;  // of the values
  std::int32_t bins;
  DType dtype;
  const void* input;
  std::int64_t* counts;
  std::int32_t length;            // of the counts
  const double* edges = nullptr;  // null if the values are the bins' numbers
  bool edges_are_on_host = false;
  Ruler<double> ruler{};
  void* scratch = nullptr;
};

// Any other value gets the number after the last bin's.
template <class Value>
struct BinsByNumber {
  std::int32_t bins;

  SHOAL_BOTH_DEVICES std::int32_t operator()(Value value) const {
    return static_cast<std::uint64_t>(value) < static_cast<std::uint64_t>(bins) ? static_cast<std::int32_t>(value)
                                                                                : bins;
  }
};

// Calls visitor(values, bin_of), where bin_of(value) is from 0 to bins.bins.
template <class Visitor>
void visit_bins(const Bins& bins, Visitor visitor) {
  visit_built_in(bins.dtype, [&]<class T>(T) {
    using Value = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
    const auto* values = static_cast<const Value*>(bins.input);
    if (bins.edges != nullptr) {
      visitor(values, BinsByEdges<Value>{bins.ruler.as<RealOf<Value>>(), bins.bins, bins.edges});
    } else if constexpr (std::is_integral_v<Value>) {
      visitor(values, BinsByNumber<Value>{bins.bins});
    }
  });
}

Bins check_bins(const RoutineCall& call);
void bins_on_cpu(Device& device, const Bins& bins);
void bins_on_gpu(Device& device, const Bins& bins);
std::int64_t bins_scratch_on_cpu(const Routine& routine, std::span<const std::int64_t> arguments);
std::int64_t bins_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments);

}  // namespace shoal
