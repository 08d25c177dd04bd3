// A join builds a hash table of one side's keys, and probes it with the other's. The pairs of rows that match come in
// the order of the probing side, whose columns therefore stay where they are. The building side's columns are taken by
// their row numbers. No task ever holds all the rows of one key, however common that key is.
#pragma once

#include "array/relations/digits.hpp"

namespace shoal::relations {

struct MatchOptions {
  bool keeps_probing;   // rows that match nothing
  bool keeps_building;  // the same
  bool builds_on_few;   // rows, beside the probing side's
};

struct Matches {
  // From the probing side's rows to the pairs.
  RowMap of_probing;
  // For each pair, a valid row of the building side, if it has any rows.
  Array building_rows;
  // If it is there, those rows count in this order of the building side.
  std::optional<Array> building_order{};
  // For each pair, unless all have one, whether that row is a match.
  std::optional<Array> is_match{};
  // From the building side's rows to those that are kept without a match, if there are such.
  std::optional<RowMap> of_unmatched{};
};

// Takes the persisted codes of the rows.
Matches match(FirstRuns& runs, const Array& building, const Array& probing, const MatchOptions& options);

}  // namespace shoal::relations
