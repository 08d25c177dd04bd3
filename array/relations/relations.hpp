// The operations on frames whose number of rows depends on values. shoal/frame_calls.hpp says what each promises.
#pragma once

#include "array/lower/deferred.hpp"

#include <shoal/frame_options.hpp>

namespace shoal::relations {

DataFrame filter(FirstRuns& runs, const DataFrame& frame, const Column& condition);
DataFrame dropna(FirstRuns& runs, const DataFrame& frame, const DropnaOptions& options);
DataFrame drop_duplicates(FirstRuns& runs, const DataFrame& frame, const DropDuplicatesOptions& options);
DataFrame value_counts(FirstRuns& runs, const DataFrame& frame, const ColumnNames& columns,
                       const ValueCountsOptions& options);
DataFrame groupby(FirstRuns& runs, const DataFrame& frame, const ColumnNames& keys,
                  const std::vector<Aggregation>& aggregations, const GroupbyOptions& options);
DataFrame merge(FirstRuns& runs, const DataFrame& left, const DataFrame& right, const MergeOptions& options);
DataFrame shuffle(FirstRuns& runs, const DataFrame& frame, const ColumnNames& on, const FrameOptions& options);

}  // namespace shoal::relations
