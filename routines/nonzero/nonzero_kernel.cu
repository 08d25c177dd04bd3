// A block takes one part of the chunk. One kernel counts each part, and the next writes each after those before it.
#include "routines/base/gpu_launch.hpp"
#include "routines/nonzero/nonzero.hpp"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

namespace shoal {
namespace {

constexpr int per_thread = 16;
constexpr int per_tile = per_thread * threads_per_block;

__host__ __device__ std::int64_t part_length(const Nonzero& nonzero) {
  return (nonzero.length / (std::int64_t{per_tile} * nonzero_parts) + 1) * per_tile;
}

// A bit for each of this thread's elements of the tile. Chunks are aligned, and each bool is 0 or 1.
__device__ unsigned bits_of_thread(const Nonzero& nonzero, std::int64_t tile) {
  const auto first = tile + threadIdx.x * per_thread;
  unsigned bits = 0;
  if (first + per_thread <= nonzero.length) {
    const auto [a, b, c, d] = *reinterpret_cast<const uint4*>(nonzero.mask + first);
    const auto packed = [](unsigned four) { return (four & 0x01010101U) * 0x01020408U >> 24U; };
    return packed(a) | packed(b) << 4U | packed(c) << 8U | packed(d) << 12U;
  }
  for (auto at = first; at < nonzero.length; ++at) bits |= (nonzero.mask[at] & 1U) << (at - first);
  return bits;
}

// Every thread gets the sum.
__device__ std::int64_t sum_of_block(std::int64_t own) {
  __shared__ std::int64_t total;
  const auto sum = cub::BlockReduce<std::int64_t, threads_per_block>().Sum(own);
  if (threadIdx.x == 0) total = sum;
  __syncthreads();
  return total;
}

__global__ void count_parts(const Nonzero nonzero) {
  const auto start = blockIdx.x * part_length(nonzero);
  std::int64_t own = 0;
  for (auto tile = start; tile < start + part_length(nonzero); tile += per_tile)
    own += __popc(bits_of_thread(nonzero, tile));
  const auto count = sum_of_block(own);
  if (threadIdx.x == 0) nonzero.counts_of_parts[blockIdx.x] = count;
}

__global__ void write_parts(const Nonzero nonzero) {
  __shared__ unsigned short found[per_tile];  // NOLINT(modernize-avoid-c-arrays)
  std::int64_t own = 0;
  for (auto part = threadIdx.x; part < blockIdx.x; part += threads_per_block) own += nonzero.counts_of_parts[part];
  auto written = sum_of_block(own);
  const auto start = blockIdx.x * part_length(nonzero);
  for (auto tile = start; tile < start + part_length(nonzero); tile += per_tile) {
    auto bits = bits_of_thread(nonzero, tile);
    int place = 0;
    int count = 0;
    cub::BlockScan<int, threads_per_block>().ExclusiveSum(__popc(bits), place, count);
    for (; bits != 0; bits &= bits - 1) found[place++] = threadIdx.x * per_thread + __ffs(bits) - 1;
    __syncthreads();
    for (int i = threadIdx.x; i < count && written + i < nonzero.count; i += threads_per_block)
      nonzero.write(written + i, tile + found[i]);
    written += count;
    __syncthreads();
  }
}

}  // namespace

void nonzero_on_gpu(Device& device, const Nonzero& nonzero) {
  const auto parts = nonzero.length / part_length(nonzero) + 1;
  launch_kernel(device, reinterpret_cast<const void*>(count_parts), parts, &nonzero);
  launch_kernel(device, reinterpret_cast<const void*>(write_parts), parts, &nonzero);
}

}  // namespace shoal
