// Both forms of each call in <shoal/frame_calls.hpp>, from the one function that describes its work.
#include "array/relations/relations.hpp"
#include "client/calling.hpp"
#include "client/frames/frame_call.hpp"

namespace shoal::detail {
namespace {

template <class Result>
Result perform(const Client& client, const std::stop_token& stop, const std::function<Result(FrameCall&)>& work,
               const ComputeOptions& options) {
  const auto session = Connection::of(client).session(stop, options.timeout);
  ClusterRuns runs(*session, stop, options);
  const auto* outer = Supervisor::current();
  const auto wants_stop = [&, start = std::chrono::steady_clock::now()] {
    const auto passed = std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    return (outer != nullptr && outer->wants_stop()) ||
           (options.timeout && passed > *options.timeout + Supervisor::period);
  };
  // Reading files in the client takes time too. A run ends at the timeout by itself, with a clearer message.
  const Supervisor supervisor(wants_stop, outer != nullptr ? outer->progress() : nullptr);
  FrameCall call{runs, stop};
  return work(call);
}

}  // namespace

FrameCalls::Caller FrameCalls::frame_caller() const {
  return std::make_shared<const Client>(static_cast<const Client&>(*this));
}

void FrameCalls::begin_making(const Handler<DataFrame>& handler, const Caller& client, const Work<DataFrame>& work,
                              const ComputeOptions& compute) {
  complete_in_background(handler, [=](const std::stop_token& stop) { return perform(*client, stop, work, compute); });
}

void FrameCalls::begin_writing(const Handler<>& handler, const Caller& client, const Work<void>& work,
                               const ComputeOptions& compute) {
  complete_in_background(handler, [=](const std::stop_token& stop) { perform(*client, stop, work, compute); });
}

#define SHOAL_LIST(...) __VA_ARGS__
#define SHOAL_BLOCKING(Result, name, parameters, ...)                                         \
  Result FrameCalls::name(SHOAL_LIST parameters, const ComputeOptions& compute) const {       \
    return perform(static_cast<const Client&>(*this), {}, name##_work(__VA_ARGS__), compute); \
  }
// The same, with the function of that name in array/relations/relations.hpp as its work.
#define SHOAL_RELATION(name, parameters, ...)                                        \
  SHOAL_BLOCKING(DataFrame, name, parameters, __VA_ARGS__)                           \
  FrameCalls::Work<DataFrame> FrameCalls::name##_work(SHOAL_LIST parameters) {       \
    return [=](FrameCall& call) { return relations::name(call.runs, __VA_ARGS__); }; \
  }

SHOAL_RELATION(filter, (const DataFrame& frame, const Column& condition), frame, condition)
SHOAL_RELATION(dropna, (const DataFrame& frame, const DropnaOptions& options), frame, options)
SHOAL_RELATION(drop_duplicates, (const DataFrame& frame, const DropDuplicatesOptions& options), frame, options)
SHOAL_RELATION(value_counts, (const DataFrame& frame, const ColumnNames& columns, const ValueCountsOptions& options),
               frame, columns, options)
SHOAL_RELATION(groupby,
               (const DataFrame& frame, const ColumnNames& keys, const std::vector<Aggregation>& aggregations,
                const GroupbyOptions& options),
               frame, keys, aggregations, options)
SHOAL_RELATION(merge, (const DataFrame& left, const DataFrame& right, const MergeOptions& options), left, right,
               options)
SHOAL_RELATION(shuffle, (const DataFrame& frame, const ColumnNames& on, const FrameOptions& options), frame, on,
               options)
SHOAL_BLOCKING(DataFrame, read_parquet, (const Paths& locations, const ReadParquetOptions& options), locations, options)
SHOAL_BLOCKING(void, to_parquet,
               (const DataFrame& frame, const std::filesystem::path& location, const ParquetOptions& options), frame,
               location, options)
SHOAL_BLOCKING(DataFrame, read_csv, (const Paths& locations, const ReadCsvOptions& options), locations, options)

}  // namespace shoal::detail
