#include "call.hpp"

#include <shoal/indexing.hpp>
#include <shoal/sorting.hpp>
#include <shoal/statistics.hpp>

namespace shoal::differential {
namespace {

Arrays top(const Call& call) {
  const auto [values, indices] =
      top_k(call.array(), call["k"].integer(), {.axis = call.axis(), .largest = call["largest"].flag()});
  return {values, indices};
}

Quantiles quantiles(const Argument& q) { return q.is_list() ? Quantiles(q.each(&Argument::real)) : q.real(); }

QuantileOptions quantile_options(const Call& call) {
  return {.axis = call.axes(),
          .keepdims = call.keepdims(),
          .method = call["method"].one_of<QuantileMethod>({"linear", "lower", "higher", "nearest", "midpoint"})};
}

}  // namespace

#define QUANTILE(name) FUNCTION(name, call.array(), quantiles(call["q"]), quantile_options(call))
#define BY_KEY(name) FUNCTION(name, call.array(), call["keys"].array(), call["length"].integer())

Functions order_functions() {
  return {
      FUNCTION(sort, call.array(), {.axis = call.axis(), .descending = call["descending"].flag()}),
      FUNCTION(argsort, call.array(), {.axis = call.axis(), .descending = call["descending"].flag()}),
      ROW(top_k, top(call)),
      FUNCTION(searchsorted, call.array(), call.at(1).operand(),
               {.side = call["side"].one_of<SearchOptions::Side>({"left", "right"}),
                .sorter = call["sorter"].maybe(&Argument::array)}),
      FUNCTION(isin, call.at(0).operand(), call.at(1).operand(), {.invert = call["invert"].flag()}),
      FUNCTION(median, call.array(), {.axis = call.axes(), .keepdims = call.keepdims()}),
      FUNCTION(nanmedian, call.array(), {.axis = call.axes(), .keepdims = call.keepdims()}),
      QUANTILE(quantile),
      QUANTILE(percentile),
      QUANTILE(nanquantile),
      QUANTILE(nanpercentile),
      BY_KEY(sum_by_key),
      BY_KEY(min_by_key),
      BY_KEY(max_by_key),
  };
}

}  // namespace shoal::differential
