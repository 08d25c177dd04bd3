// Every key becomes integers, so that sorting, hashing and counting need no other type. A column gives a few *digits*,
// which compare, first to last, as its values do. Digits whose ranges allow it are then packed into one integer.
#pragma once

#include "array/frame/column_parts.hpp"
#include "array/lower/deferred.hpp"

namespace shoal::relations {

using Columns = std::vector<Column>;

// Throws if there are no names. `function` names the caller in that error.
Columns key_columns(const char* function, const DataFrame& frame, const ColumnNames& names);

// One first run persists whatever the columns have that is still lazy.
Columns persisted_columns(FirstRuns& runs, Columns columns);

struct DigitRule {
  bool has_flag;  // a first digit says whether the value is missing. Floats need none, and strings only to be sorted.
  bool descending = false;
  bool na_first = false;
};
// int32 or int64 arrays. Missing values equal each other, and so do the two zeros.
std::vector<Array> digits_of(const Column& column, const DigitRule& rule);
// The inverse, for a column of no floats and an ascending rule.
Column from_digits(const Column& like, std::span<const Array> digits);

// One digit of the rows of one frame, or of two that are joined.
struct Digit {
  std::vector<Array> sides;
  std::int64_t least = 0;
  std::int64_t most = 0;

  double range() const;
};
using Digits = std::vector<Digit>;

// Digits that are equal where the rows of the columns are, for each side. Joined columns must go together.
Digits equality_digits(std::span<const Columns> sides);
Digits ordering_digits(const Columns& columns, const SortValuesOptions& options);

// A first run persists the digits, and finds their ranges.
Digits measured(FirstRuns& runs, Digits digits);

// These take measured digits.

bool can_pack(const Digit& high, const Digit& low);
// One digit that compares as the two do.
Digit packed(const Digit& high, const Digit& low);
// One persisted integer for each row of each side. A row's code equals that of a row of the first side if and only if
// all their digits are equal.
std::vector<Array> row_codes(FirstRuns& runs, const Digits& digits);
// The row numbers of a stable sort.
Array row_order(const Digits& digits);

}  // namespace shoal::relations
