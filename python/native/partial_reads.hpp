#pragma once

#include "array/lower/listing.hpp"

namespace shoal::python {

// For each listed array, whether computing all of it would read far more of a file than the first `wanted` roots do.
// Such an array is not worth keeping unasked.
std::vector<bool> reads_more_than_wanted(const Listing& listing, std::size_t wanted);

}  // namespace shoal::python
