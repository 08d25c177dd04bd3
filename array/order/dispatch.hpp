// The exchange (array/lower/exchange.hpp) for elements whose values say where they go.
//
// Each element of an array of keys belongs to a part. A first run sorts each group of chunks by part and counts, which
// cuts the group into a parcel for each part. Any array with a row for each key can then be packed in those parcels,
// and answers that are made parcel by parcel can be put back in the order of the keys.
#pragma once

#include "array/api/gather.hpp"
#include "array/lower/deferred.hpp"

namespace shoal {

// Whether a group sends only one of the elements that have the same key. The others then get that one's answer.
enum class Repeats { sent, merged_if_skewed, merged };

struct DispatchRule {
  std::int64_t parts;
  std::function<Array(const Array& keys)> part_of;  // as int32
  Repeats repeats = Repeats::merged_if_skewed;
  bool keeps_last = false;              // of the merged elements, or else the first
  double largest_share = 0;             // of the elements that a part should get, if the parts are unequal
  double most_elements = max_elements;  // in a group, if the answers are large
};

class Dispatch {
 public:
  // The keys are int32 or int64 along one axis, and there is at least one.
  Dispatch(FirstRuns& runs, const Expr& keys, const DispatchRule& rule);

  // These have a chunk for each parcel. The parcels of a group follow each other, and none is empty.
  const Expr& packed_keys() const { return packed_keys_; }
  Expr packed(const Expr& values) const;
  const Dims& parts_of_parcels() const { return parts_; }

  struct ByPart {
    Expr parcels;     // those of each part in turn, so a part's elements are in their first order
    Sources of_part;  // which may be none
  };
  ByPart by_part(const Expr& packed) const;

  // Along the axis, `answers` is cut like the parcels, and the result like the keys.
  Expr unpacked(const Expr& answers, int axis) const;

  bool has_merged_any() const { return packed_keys_->grid[0].length() < own_cuts_.length(); }

 private:
  void cut_into_parcels(const Expr& order, std::span<const std::int64_t> counts);

  Cuts own_cuts_;
  Cuts groups_ = own_cuts_;
  Cuts pieces_ = own_cuts_;  // the keys' chunks, cut where a group ends within one
  std::int64_t part_count_;
  Expr order_;   // of each element of a parcel: its position in its group
  Expr places_;  // of each key: where its answer is among its group's parcels
  Expr packed_keys_;
  Dims parts_;
  Sources pieces_of_parcels_;
  Sources parcels_of_groups_;
};

// A part for each int32 or int64 key, such that any set of distinct keys is spread evenly.
Array hashed_part(const Array& keys, std::int64_t parts);

// The array as it is if it is persisted, and else persisted by a first run.
Expr persisted(FirstRuns& runs, const Expr& array);
inline Array persisted(FirstRuns& runs, const Array& array) { return array_of(persisted(runs, expression_of(array))); }

}  // namespace shoal
