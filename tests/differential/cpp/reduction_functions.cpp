#include "call.hpp"

#include <shoal/reductions.hpp>

namespace shoal::differential {
namespace {

VarianceOptions variance_options(const Call& call) {
  return {.axis = call.axes(), .keepdims = call.keepdims(), .ddof = call["ddof"].small()};
}

CumulativeOptions cumulative_options(const Call& call) {
  return {.axis = call.maybe_axis(), .include_initial = call["include_initial"].flag()};
}

}  // namespace

#define REDUCTION(name) FUNCTION(name, call.array(), {.axis = call.axes(), .keepdims = call.keepdims()})

Functions reduction_functions() {
  // clang-format off
  return {
      REDUCTION(sum), REDUCTION(prod), REDUCTION(mean), REDUCTION(min), REDUCTION(max), REDUCTION(argmin),
      REDUCTION(argmax), REDUCTION(all), REDUCTION(any), REDUCTION(count_nonzero), REDUCTION(nansum),
      REDUCTION(nanprod), REDUCTION(nanmean), REDUCTION(nanmin), REDUCTION(nanmax), REDUCTION(nanargmin),
      REDUCTION(nanargmax),
      // clang-format on
      FUNCTION(var, call.array(), variance_options(call)),
      FUNCTION(nanvar, call.array(), variance_options(call)),
      FUNCTION(nanstd, call.array(), variance_options(call)),
      ROW(std, call.array().std(variance_options(call))),
      FUNCTION(vector_norm, call.array(),
               {.axis = call.axes(), .keepdims = call.keepdims(), .ord = call["ord"].real()}),
      FUNCTION(cumulative_sum, call.array(), cumulative_options(call)),
      FUNCTION(cumulative_prod, call.array(), cumulative_options(call)),
      FUNCTION(bincount, call.array(), call["length"].integer(), {.weights = call["weights"].maybe(&Argument::array)}),
      FUNCTION(histogram, call.array(), call["edges"].each(&Argument::real)),
  };
}

}  // namespace shoal::differential
