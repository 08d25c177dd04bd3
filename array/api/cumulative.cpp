#include "array/api/cumulative.hpp"

#include "array/api/axis_list.hpp"
#include "core/ir/dtype_table.hpp"

#include <shoal/manipulation.hpp>

namespace shoal {

Array cumulative(const char* function, const Array& a, const CumulativeOptions& options, int initial,
                 Array (*along)(const Array&, int)) {
  const auto values = a.shape().empty() ? expand_dims(a) : a;
  const auto rank = values.shape().size();
  if (!options.axis && rank > 1)
    fail(Errc::invalid_argument, "{}: shape {} needs an axis", function, to_string(a.shape()));
  const auto axis = checked_axis(function, options.axis.value_or(0), rank);
  const auto dtype = is_inexact(a.dtype()) ? a.dtype() : info(a.dtype()).accumulator;
  std::vector<PadWidth> widths(rank);
  widths[axis].before = options.include_initial ? 1 : 0;
  return pad((a.size() == 0 ? values : along(values, axis)).astype(dtype), widths, {.constant_values = initial});
}

}  // namespace shoal
