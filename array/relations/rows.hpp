// Choosing and ordering the rows of columns.
#pragma once

#include "array/relations/digits.hpp"

namespace shoal::relations {

// A first run counts the mask. The map takes arrays that are cut like the partitions.
struct Selected {
  RowMap map;
  std::int64_t count;
};
Selected selected_by(FirstRuns& runs, const Array& mask, const Cuts& partitions);

// Takes these valid row numbers.
RowMap taking(const Array& rows);

// A sample of so many rows costs little, and shows whether keys repeat.
inline constexpr std::int64_t small_sample = 1 << 15;
// Takes an even sample of about `count` rows, unless there are too few rows for that to save work.
std::optional<RowMap> sampling(const Cuts& partitions, std::int64_t count = small_sample);

// The lazy row numbers that sort the columns.
Array sorting_order(const Columns& keys, const SortValuesOptions& options = {});

// Whether each row is the first, or the last, that has its code.
Array is_first_of_its_code(FirstRuns& runs, const Array& codes, bool counts_from_end = false);

Array row_numbers(const Cuts& partitions);
const Cuts& cuts_of(const Array& rows);
Array in_cuts(const Array& rows, const Cuts& cuts);

}  // namespace shoal::relations
