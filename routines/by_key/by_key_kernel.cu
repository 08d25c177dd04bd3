// Starts the table, and has the two ways for results that do not depend on the order of the rows.
#include "routines/base/items.cuh"
#include "routines/bins/counters.cuh"
#include "routines/by_key/gpu_ways.hpp"
#include "routines/by_key/row_batch.cuh"

namespace shoal {
namespace {

constexpr int blocks_per_multiprocessor = 4;
static_assert(counter_words * sizeof(unsigned) == keyed_shared_bytes);

// Gives a NaN the sign with which its bits lie beyond those of every number, on the side that the op looks for.
template <class Result>
__device__ Result with_winning_nan(KeyOp op, Result value) {
  if constexpr (std::is_floating_point_v<Result>) {
    if (!is_additive(op) && isnan(value))
      return __longlong_as_double(op == KeyOp::min ? -0x0008000000000000LL : 0x7FF8000000000000LL);
  }
  return value;
}

template <class Result>
struct StartTable {
  ByKey by_key;
  Result identity;

  __host__ __device__ std::int64_t items() const { return by_key.length * by_key.columns; }
  __device__ void run(std::int64_t item) const {
    static_cast<Result*>(by_key.table)[item] =
        by_key.start != nullptr ? with_winning_nan(by_key.op, static_cast<const Result*>(by_key.start)[item])
                                : identity;
  }
};

__device__ void combine_into(KeyOp op, std::int64_t* entry, std::int64_t value) {
  if (is_additive(op)) {
    atomicAdd(reinterpret_cast<unsigned long long*>(entry), static_cast<unsigned long long>(value));
  } else if (op == KeyOp::min) {
    atomicMin(reinterpret_cast<long long*>(entry), static_cast<long long>(value));
  } else {
    atomicMax(reinterpret_cast<long long*>(entry), static_cast<long long>(value));
  }
}

// Only for min and max. A positive double compares with any other as their signed bits do, and a negative one in the
// opposite way to their unsigned bits.
__device__ void combine_into(KeyOp op, double* entry, double value) {
  const std::int64_t bits = __double_as_longlong(with_winning_nan(op, value));
  if (bits >= 0) {
    combine_into(op, reinterpret_cast<std::int64_t*>(entry), bits);
  } else if (op == KeyOp::min) {
    atomicMax(reinterpret_cast<unsigned long long*>(entry), static_cast<unsigned long long>(bits));
  } else {
    atomicMin(reinterpret_cast<unsigned long long*>(entry), static_cast<unsigned long long>(bits));
  }
}

// The warps of the grid visit each batch once.
template <class Value, class Result, class Key, class Visit>
__device__ void for_each_batch(const ByKey& by_key, KeyOp op, Visit visit) {
  using Batch = RowBatch<Result>;
  for (auto first = first_item() / lanes_per_warp * Batch::rows; first < by_key.rows;
       first += item_stride() * Batch::per_lane) {
    Batch batch;
    batch.template load<Value, Key>(by_key, op, static_cast<unsigned>(first), static_cast<unsigned>(by_key.rows));
    visit(batch);
  }
}

template <class Value, class Key>
__global__ void __launch_bounds__(threads_per_block, blocks_per_multiprocessor) count_rows(const ByKey by_key) {
  using Batch = RowBatch<std::int64_t>;
  __shared__ unsigned words[counter_words];  // NOLINT(modernize-avoid-c-arrays)
  const auto length = static_cast<unsigned>(by_key.length);
  const DenseCounters counters(words, length);
  counters.clear();
  __syncthreads();
  for_each_batch<Value, std::int64_t, Key>(by_key, KeyOp::count, [&](const Batch& batch) {
#pragma unroll
    for (int i = 0; i < Batch::per_lane; ++i) {
      if (batch.targets[i] < length && batch.terms[i] != 0) counters.add(batch.targets[i]);
    }
  });
  __syncthreads();
  counters.flush([&](unsigned target, unsigned count) {
    combine_into(KeyOp::count, static_cast<std::int64_t*>(by_key.table) + target, std::int64_t{count});
  });
}

// A warp makes one atomic operation for each of its distinct keys, so the rows of a frequent key do not queue.
template <class Value, class Result, class Key>
__global__ void combine_rows(const ByKey by_key) {
  for_each_batch<Value, Result, Key>(by_key, by_key.op, [&](const RowBatch<Result>& batch) {
    batch.add_distinct(by_key, by_key.op, [&](unsigned target, Result result) {
      combine_into(by_key.op, static_cast<Result*>(by_key.table) + target, result);
    });
  });
}

std::int64_t threads_for(const ByKey& by_key) { return by_key.rows / RowBatch<std::int64_t>::per_lane; }

}  // namespace

void count_in_shared_counters(Device& device, const ByKey& by_key) {
  // Every block pays for clearing and flushing its counters, so there are only as many as run at once.
  const auto blocks = blocks_for(threads_for(by_key), blocks_per_multiprocessor * multiprocessors());
  visit_keyed_with_keys(by_key, [&]<class Value, class Result, class Key>(Value, Result, Key) {
    launch_kernel(device, reinterpret_cast<const void*>(count_rows<Value, Key>), blocks, &by_key);
  });
}

void combine_atomically(Device& device, const ByKey& by_key) {
  visit_keyed_with_keys(by_key, [&]<class Value, class Result, class Key>(Value, Result, Key) {
    launch_kernel(device, reinterpret_cast<const void*>(combine_rows<Value, Result, Key>),
                  blocks_for(threads_for(by_key)), &by_key);
  });
}

void by_key_on_gpu(Device& device, const ByKey& by_key) {
  zero_on_gpu(device, by_key.has_invalid_key, 1);
  visit_keyed(by_key, [&]<class Value, class Result>(Value, Result) {
    launch_items(device, StartTable<Result>{by_key, identity_of<Result>(by_key.op)});
  });
  if (by_key.rows == 0) return;
  switch (keyed_way(by_key)) {
    case KeyedWay::shared_counters:
      return count_in_shared_counters(device, by_key);
    case KeyedWay::warp_tables:
      return combine_in_warp_tables(device, by_key);
    case KeyedWay::atomics:
      return combine_atomically(device, by_key);
    case KeyedWay::sorting:
      return combine_by_sorting(device, by_key);
  }
}

}  // namespace shoal
