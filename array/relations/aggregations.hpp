#pragma once

#include "array/relations/groups.hpp"

namespace shoal::relations {

// The aggregations of one column, which share its counts and its sums. The groups must outlive it.
class Aggregator {
 public:
  Aggregator(const Groups& groups, const Column& column);

  // One value for each slot.
  Column of_slots(FirstRuns& runs, Aggregate how);

 private:
  const Array& count();
  const Array& total();
  Column sum();
  Column variance(bool takes_root);
  Column extreme(KeyOp op);
  Column median();
  Array nunique(FirstRuns& runs) const;

  // With NaN where they are missing.
  Array floats() const;
  Array count_where(const Array& condition) const;
  Column numbers(const Array& values) const;
  // `values` are in double precision, with NaN where there is none.
  Column average(const Array& values) const;

  const Groups& groups_;
  Column column_;
  const ColumnParts& parts_;
  DType dtype_;
  std::optional<Array> count_, total_;
};

// Throws unless the column's type has this aggregation.
void check_aggregation(const std::string& name, const Column& column, Aggregate how);

}  // namespace shoal::relations
