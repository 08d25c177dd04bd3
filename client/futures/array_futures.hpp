// Where arrays become futures, and futures become arrays.
#pragma once

#include "client/futures/futures.hpp"

namespace shoal::detail {

// Futures whose values, one after the other, are the array's elements in row-major order.
std::vector<Ticket> element_futures(Session& session, const Array& array);
// A future of a HostArray for each chunk.
std::vector<Ticket> chunk_futures(Session& session, const Array& array);

}  // namespace shoal::detail
