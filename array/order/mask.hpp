#pragma once

#include "array/api/gather.hpp"
#include "array/lower/deferred.hpp"

namespace shoal {

// A mask of one axis, which a first run has persisted and counted. Each of its chunks that selects anything gives one
// chunk of a result.
class CountedMask {
 public:
  CountedMask(FirstRuns& runs, const Expr& mask);

  Array mask() const { return array_of(mask_); }
  std::int64_t count() const { return bounds_.back(); }
  // The indexes of the elements that are true, as int32 or int64.
  Array indexes(DType dtype = DType::int64) const;
  // The array is cut like the mask along the axis.
  Array select(const Array& a, int axis) const;

 private:
  Expr mask_;
  Dims bounds_{0};  // of the result's chunks
  Sources sources_;
  Expr places_;  // the indexes by which every array is selected
};

// Where each run of equal elements begins, in an array of one axis.
CountedMask run_starts(FirstRuns& runs, const Array& values);

}  // namespace shoal
