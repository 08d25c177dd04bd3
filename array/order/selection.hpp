// The functions whose results have shapes that depend on values. shoal/selection_calls.hpp says what each promises.
#pragma once

#include "array/lower/deferred.hpp"

#include <shoal/unique.hpp>

namespace shoal::selection {

Array extract(FirstRuns& runs, const Array& condition, const Array& a);
Array compress(FirstRuns& runs, const Array& condition, const Array& a, int axis);
std::vector<Array> nonzero(FirstRuns& runs, const Array& a);
Array repeat(FirstRuns& runs, const Array& a, const Array& counts, int axis);

Array unique_values(FirstRuns& runs, const Array& a);
UniqueCounts unique_counts(FirstRuns& runs, const Array& a);
UniqueInverse unique_inverse(FirstRuns& runs, const Array& a);
UniqueAll unique_all(FirstRuns& runs, const Array& a);

}  // namespace shoal::selection
