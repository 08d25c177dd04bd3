// The routines that build and search hash tables, on whole chunks. Keys are int32 or int64, along one axis.
#pragma once

#include "array/api/gather.hpp"

namespace shoal {

struct HashTables {
  Expr tables;       // a chunk for each
  Expr has_repeats;  // a bool for each
};

// A table for each span of chunks, from each key to the least of its payloads. Without `payloads`, which are cut like
// the keys, those are the keys' positions in the whole array, counted from its end if `are_reversed`.
HashTables hash_tables(const Expr& keys, const Expr& payloads, const Sources& spans, bool are_reversed);

// The payload of each key, or -1. Each chunk of the keys is looked up in the table that is given for it.
Expr found_in(const Expr& tables, const Expr& keys, const Dims& table_of_chunks);

// For each key, the position of the first or the last key of its chunk that equals it.
Expr equal_rows_in_chunks(const Expr& keys, bool wants_last);

}  // namespace shoal
