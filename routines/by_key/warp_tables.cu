// A block is one warp, which combines a span of rows into a table in shared memory, in order. A second kernel combines
// the tables of the spans.
#include "routines/base/gpu_launch.hpp"
#include "routines/by_key/gpu_ways.hpp"
#include "routines/by_key/row_batch.cuh"

#include <cub/block/block_reduce.cuh>

namespace shoal {
namespace {

template <class Result>
struct WarpTables {
  ByKey by_key;
  Result identity;
  unsigned spans, span_rows;

  __device__ Result& partial(unsigned span, unsigned target) const {
    return reinterpret_cast<Result*>(by_key.scratch)[span * by_key.length + target];
  }
};

// Sums have a kernel of their own, since choosing the op would take longer than adding.
template <class Value, class Result, class Key, bool adds>
__global__ void __launch_bounds__(lanes_per_warp) fill_warp_tables(const WarpTables<Result> work) {
  extern __shared__ std::int64_t shared_words[];  // NOLINT(modernize-avoid-c-arrays)
  auto* table = reinterpret_cast<Result*>(shared_words);
  const auto& by_key = work.by_key;
  const auto length = static_cast<unsigned>(by_key.length);
  const auto op = adds ? KeyOp::sum : by_key.op == KeyOp::min ? KeyOp::min : KeyOp::max;
  const auto op_of_terms = adds && by_key.op == KeyOp::nansum ? KeyOp::nansum : op;
  for (auto target = own_lane(); target < length; target += lanes_per_warp) table[target] = work.identity;
  __syncwarp();
  const unsigned start = blockIdx.x * work.span_rows;
  const unsigned end = min(start + work.span_rows, static_cast<unsigned>(by_key.rows));
  for (auto first = start; first < end; first += RowBatch<Result>::rows) {
    RowBatch<Result> batch;
    batch.template load<Value, Key>(by_key, op_of_terms, first, end);
    batch.add_distinct(by_key, op,
                       [&](unsigned target, Result result) { table[target] = combined(op, table[target], result); });
  }
  for (auto target = own_lane(); target < length; target += lanes_per_warp)
    work.partial(blockIdx.x, target) = table[target];
}

// A block takes one row of the table.
template <class Result>
__global__ void combine_warp_tables(const WarpTables<Result> work) {
  const auto fold = [op = work.by_key.op](Result a, Result b) { return combined(op, a, b); };
  Result own = work.identity;
#pragma unroll 8
  for (auto span = threadIdx.x; span < work.spans; span += threads_per_block)
    own = fold(own, work.partial(span, blockIdx.x));
  const Result all = cub::BlockReduce<Result, threads_per_block>().Reduce(own, fold);
  auto& entry = static_cast<Result*>(work.by_key.table)[blockIdx.x];
  if (threadIdx.x == 0) entry = fold(entry, all);
}

}  // namespace

void combine_in_warp_tables(Device& device, const ByKey& by_key) {
  visit_keyed_with_keys(by_key, [&]<class Value, class Result, class Key>(Value, Result, Key) {
    // Counts go another way.
    if constexpr (std::is_integral_v<Value> == std::is_integral_v<Result>) {
      WarpTables<Result> work{by_key, identity_of<Result>(by_key.op), static_cast<unsigned>(warp_spans(by_key)),
                              static_cast<unsigned>(warp_span_rows(by_key))};
      auto* fill = fill_warp_tables<Value, Result, Key, true>;
      if (!is_additive(by_key.op)) fill = fill_warp_tables<Value, Result, Key, false>;
      void* parameter = &work;
      check_cuda(
          cudaLaunchKernel(reinterpret_cast<const void*>(fill), dim3(work.spans), dim3(lanes_per_warp), &parameter,
                           by_key.length * sizeof(Result), static_cast<cudaStream_t>(stream_of(device))),
          "launch a routine");
      launch_kernel(device, reinterpret_cast<const void*>(combine_warp_tables<Result>), by_key.length, &work);
    }
  });
}

}  // namespace shoal
