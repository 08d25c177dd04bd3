#pragma once

#include <shoal/task_arguments.hpp>

namespace shoal {

namespace detail {
Array from_tickets(const std::vector<Ticket>& futures, const Shape& shape, const ArrayOptions& options);
}

/// The array whose chunks are the values of these futures, in row-major order. It does not wait for them, and they
/// stay on their workers, as a persisted array's chunks do. The dtype is float64 unless the options say otherwise, and
/// the chunks may be left out for one future. A future that fails, or whose value does not have the shape and dtype of
/// its chunk, fails the calls that read that chunk.
template <detail::ArrayValue T>
Array from_futures(const std::vector<Future<T>>& futures, const Shape& shape, const ArrayOptions& options = {}) {
  return detail::from_tickets(detail::FutureAccess::tickets(futures), shape, options);
}

}  // namespace shoal
