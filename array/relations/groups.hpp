#pragma once

#include "array/relations/digits.hpp"
#include "routines/by_key/by_key.hpp"

namespace shoal::relations {

// The groups of a frame's rows. Each has a *slot* in a table, and aggregations are computed for the whole table. Keys
// with a narrow range are their own slots, of which some then have no rows. Other keys are numbered by hashing.
class Groups {
 public:
  Groups(FirstRuns& runs, const Columns& lazy_keys, bool dropna);

  // For each group, in the order of the keys, with missing values last.
  const Columns& keys() const { return keys_; }
  Column of_groups(const Column& of_slots) const { return with_rows(of_slots, used_slots_); }

  // For each row.
  const Array& slots() const { return slots_; }
  // For each slot. Values are float32, float64 or int64, with one for each row.
  const Array& sizes() const { return sizes_; }
  Array combined(KeyOp op, const Array& values) const;

 private:
  void use_keys_as_slots(const Columns& keys, const Digits& digits);
  void number_by_hashing(FirstRuns& runs, const Columns& keys, const Array& codes);

  Array slots_;
  Cuts table_ = Cuts::whole(0);
  Columns keys_;
  Array sizes_;
  RowMap used_slots_ = [](const Array& slots) { return slots; };
};

}  // namespace shoal::relations
