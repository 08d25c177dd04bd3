// An array that was persisted unasked. Unless that would hold a long history, it remembers how it was made, so that it
// outlives its client.
#pragma once

#include "python/native/keeping.hpp"

namespace shoal::python {

// `stored` has the values of `lazy`. It counts among the keeper's bytes while it lives.
Expr as_kept(const Keeper& keeper, Expr stored, const Expr& lazy);

std::int64_t bytes_of(const Expression& array);

}  // namespace shoal::python
