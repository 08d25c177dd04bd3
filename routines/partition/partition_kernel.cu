// A counting sort for each digit of the parts, from the lowest. A warp takes one span of the elements. One kernel
// counts the digits in each span, the next sums those counts, and the last moves each element to its place. Sorts by
// several digits go back and forth between the two outputs, so the scratch does not grow with the chunk.
#include "routines/base/items.cuh"
#include "routines/base/warp_peers.cuh"
#include "routines/partition/partition.hpp"

#include <bit>
#include <cub/block/block_scan.cuh>

namespace shoal {
namespace {

constexpr int digit_bits = 8;
constexpr int loads_in_flight = 4;
constexpr unsigned batch_length = loads_in_flight * lanes_per_warp;
constexpr unsigned least_span_length = 8 * batch_length;
constexpr unsigned warps_per_block = threads_per_block / lanes_per_warp;
static_assert(partition_digits == 1U << digit_bits && partition_digits == threads_per_block);

struct DigitSort {
  Partitioning partition;
  unsigned spans, span_length;
  int shift, bits;
  unsigned digits;
  const std::uint32_t* from;  // the positions as the lower digits have sorted them, or null for the lowest digit
  std::uint32_t* to;
  bool is_only_digit;

  __device__ std::uint32_t& total(unsigned digit) const { return partition.scratch[digit]; }
  // First the span's own count, and then that of all the spans before it.
  __device__ std::uint32_t& count(unsigned digit, unsigned span) const {
    return partition.scratch[partition_digits + digit * spans + span];
  }
};

__device__ unsigned own_span() { return blockIdx.x * warps_per_block + threadIdx.x / lanes_per_warp; }

// NOLINTBEGIN(modernize-avoid-c-arrays)

// Goes through the warp's span in order. Each element takes the next number from its digit's counter, and is passed to
// visit(position, number).
template <class Visit>
__device__ void number_span(const DigitSort& sort, unsigned* counters, Visit visit) {
  const unsigned start = own_span() * sort.span_length;
  const unsigned end = min(start + sort.span_length, sort.partition.length);
  for (unsigned batch = start; batch < end; batch += batch_length) {
    unsigned positions[loads_in_flight];
    unsigned digits[loads_in_flight];
    unsigned peers[loads_in_flight];
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) {
      const unsigned at = min(batch + i * lanes_per_warp + own_lane(), end - 1);
      positions[i] = sort.from != nullptr ? sort.from[at] : at;
    }
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i)
      digits[i] = (sort.partition.part_at(positions[i]) >> sort.shift) % partition_digits;
    find_peers(digits, sort.bits, peers);
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) {
      const bool is_inside = batch + i * lanes_per_warp + own_lane() < end;
      const unsigned inside = peers[i] & __ballot_sync(all_lanes, is_inside);
      const unsigned first = counters[digits[i]];
      __syncwarp();
      if (is_inside && is_first_of(inside)) counters[digits[i]] = first + __popc(inside);
      __syncwarp();
      if (is_inside) visit(positions[i], first + __popc(inside & lower_lanes()));
    }
  }
}

__global__ void count_digits(const DigitSort sort) {
  __shared__ unsigned of_warps[warps_per_block][partition_digits];
  if (own_span() >= sort.spans) return;
  unsigned* counters = of_warps[threadIdx.x / lanes_per_warp];
  for (auto digit = own_lane(); digit < sort.digits; digit += lanes_per_warp) counters[digit] = 0;
  __syncwarp();
  number_span(sort, counters, [](unsigned /*position*/, unsigned /*number*/) {});
  for (auto digit = own_lane(); digit < sort.digits; digit += lanes_per_warp)
    sort.count(digit, own_span()) = counters[digit];
}

// A block takes one digit.
__global__ void sum_counts(const DigitSort sort) {
  constexpr unsigned per_thread = partition_spans / threads_per_block;
  const unsigned first = threadIdx.x * per_thread;
  unsigned counts[per_thread];
#pragma unroll
  for (unsigned i = 0; i < per_thread; ++i) counts[i] = first + i < sort.spans ? sort.count(blockIdx.x, first + i) : 0;
  unsigned total = 0;
  cub::BlockScan<unsigned, threads_per_block>().ExclusiveSum(counts, counts, total);
#pragma unroll
  for (unsigned i = 0; i < per_thread; ++i) {
    if (first + i < sort.spans) sort.count(blockIdx.x, first + i) = counts[i];
  }
  if (threadIdx.x != 0) return;
  sort.total(blockIdx.x) = total;
  if (sort.is_only_digit) sort.partition.counts[blockIdx.x] = total;
}

__global__ void move_elements(const DigitSort sort) {
  __shared__ unsigned of_warps[warps_per_block][partition_digits];
  __shared__ unsigned starts[partition_digits];
  const unsigned total = threadIdx.x < sort.digits ? sort.total(threadIdx.x) : 0;
  unsigned start = 0;
  cub::BlockScan<unsigned, threads_per_block>().ExclusiveSum(total, start);
  starts[threadIdx.x] = start;
  __syncthreads();
  if (own_span() >= sort.spans) return;
  unsigned* counters = of_warps[threadIdx.x / lanes_per_warp];
  for (auto digit = own_lane(); digit < sort.digits; digit += lanes_per_warp)
    counters[digit] = starts[digit] + sort.count(digit, own_span());
  __syncwarp();
  number_span(sort, counters, [&](unsigned position, unsigned place) {
    sort.to[place] = position;
    if (sort.is_only_digit) sort.partition.places[position] = place;
  });
}

// NOLINTEND(modernize-avoid-c-arrays)

struct InvertOrder : Partitioning {
  __host__ __device__ std::int64_t items() const { return length; }
  __device__ void run(std::int64_t place) const { places[order[place]] = static_cast<std::uint32_t>(place); }
};

struct CountSortedParts : Partitioning {
  __host__ __device__ std::int64_t items() const { return parts; }
  __device__ void run(std::int64_t part) const { counts[part] = elements_below(part + 1) - elements_below(part); }

  __device__ std::int64_t elements_below(std::int64_t part) const {
    unsigned below = 0;
    for (auto left = length; left > 0; left /= 2) {
      if (part_at(order[below + left / 2]) < part) below += left - left / 2;
    }
    return below;
  }
};

}  // namespace

void partition_on_gpu(Device& device, const Partitioning& partition) {
  if (partition.length == 0) return zero_on_gpu(device, partition.counts, partition.parts * sizeof *partition.counts);
  const unsigned last_part = partition.parts - 1;
  const int bits = static_cast<int>(std::bit_width(last_part));
  const int sorts = std::max((bits + digit_bits - 1) / digit_bits, 1);
  DigitSort sort{partition};
  sort.span_length =
      std::max((partition.length / partition_spans / batch_length + 1) * batch_length, least_span_length);
  sort.spans = (partition.length - 1) / sort.span_length + 1;
  sort.is_only_digit = sorts == 1;
  const auto blocks = (sort.spans - 1) / warps_per_block + 1;
  for (int left = sorts; left > 0; --left, sort.shift += digit_bits) {
    sort.bits = std::min(bits - sort.shift, digit_bits);
    sort.digits = std::min((last_part >> sort.shift) + 1, partition_digits);
    sort.from = sort.to;
    sort.to = left % 2 == 1 ? partition.order : partition.places;
    launch_kernel(device, reinterpret_cast<const void*>(count_digits), blocks, &sort);
    launch_kernel(device, reinterpret_cast<const void*>(sum_counts), sort.digits, &sort);
    launch_kernel(device, reinterpret_cast<const void*>(move_elements), blocks, &sort);
  }
  if (sort.is_only_digit) return;
  launch_items(device, InvertOrder{partition});
  launch_items(device, CountSortedParts{partition});
}

}  // namespace shoal
