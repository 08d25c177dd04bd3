#pragma once

#include "array/order/dispatch.hpp"

namespace shoal {

struct KeyTableOptions {
  std::int64_t lookups = 0;  // about how many keys will be looked up
  bool expects_repeats = false;
  bool keeps_last = false;
  // For distinct keys, an int64 from 0 up for each, which is found in place of its row.
  std::optional<Array> payloads{};
};

// A hash table on the workers, from each distinct int32 or int64 key to the first or the last row that has it. A small
// table is one chunk, which travels to the keys that are looked up. A large one is in parts, to which the keys travel.
class KeyTable {
 public:
  KeyTable(FirstRuns& runs, const Array& keys, const KeyTableOptions& options);

  bool has_repeats() const { return has_repeats_; }
  // The int64 row of each of these keys, or -1. They have the dtype of the table's.
  Array find(FirstRuns& runs, const Array& keys) const;
  // The same for the keys that it was made of.
  Array find_own() const;

 private:
  DispatchRule rule(Repeats repeats) const;
  Array found_whole(const Expr& keys) const;
  Array found_through(const Dispatch& dispatch) const;
  Array as_rows(const Expr& payloads) const;

  Expr keys_;
  bool keeps_last_;
  std::int64_t parts_;
  std::optional<Dispatch> dispatch_;
  Expr tables_;
  bool has_repeats_ = false;
};

}  // namespace shoal
