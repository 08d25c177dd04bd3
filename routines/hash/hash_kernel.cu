// A thread takes one row. A slot's key is set once and its payload only falls, so what a thread reads may be old but
// never misleads it, and most rows of a frequent key need no atomic operation.
#include "routines/base/items.cuh"
#include "routines/hash/hash.hpp"

namespace shoal {
namespace {

// The type that CUDA's atomic functions take.
using Word = unsigned long long;
constexpr Word vacant = HashSlots::vacant;

struct Entering {
  HashSlots table;
  HashRows rows;
  bool* has_repeats;
};

// Returns whether the key had a payload already.
__device__ bool enter(const HashSlots& table, Word key, Word payload) {
  for (auto at = table.home_of(key);; at = table.after(at)) {
    auto* slot = reinterpret_cast<ulonglong2*>(table.slots + at);
    // This skips the multiprocessor's cache, which does not learn of the others' writes.
    const ulonglong2 held = __ldcg(slot);
    const Word owner = held.x == vacant && key != vacant ? atomicCAS(&slot->x, vacant, key) : held.x;
    if (owner == vacant || owner == key) return held.y <= payload || atomicMin(&slot->y, payload) != vacant;
  }
}

__global__ void enter_rows(const Entering work) {
  // Blocks start from both ends, so the least payloads come early whether they rise or fall.
  const std::int64_t tile = blockIdx.x % 2 == 0 ? blockIdx.x / 2 : gridDim.x - 1 - blockIdx.x / 2;
  const auto row = tile * threads_per_block + threadIdx.x;
  bool is_repeat = false;
  if (row < work.rows.keys.count) {
    const auto key = work.rows.keys[row];
    const auto payload = work.rows.payload(row);
    if (payload >= 0) is_repeat = enter(work.table, key, payload);
  }
  if (__syncthreads_or(is_repeat) != 0 && threadIdx.x == 0) *work.has_repeats = true;
}

struct FindPayloads : HashFind {
  __host__ __device__ std::int64_t items() const { return keys.count; }

  __device__ void run(std::int64_t row) const {
    const auto key = keys[row];
    auto at = table.home_of(key);
    ulonglong2 held{};
    // Only a chunk that is no table can lack a vacant slot.
    for (auto left = table.count; left > 0; --left, at = table.after(at)) {
      held = __ldg(reinterpret_cast<const ulonglong2*>(table.slots + at));
      if (held.x == key || held.x == vacant) break;
    }
    payloads[row] = held.y;
  }
};

}  // namespace

void hash_build_on_gpu(Device& device, const HashBuild& build) {
  auto* stream = static_cast<cudaStream_t>(stream_of(device));
  check_cuda(cudaMemsetAsync(build.table.slots, 0xFF, build.table.size_bytes(), stream), "clear a hash table");
  zero_on_gpu(device, build.has_repeats, 1);
  for (const auto& chunk : build.chunks) {
    const Entering work{build.table, chunk, build.has_repeats};
    launch_kernel(device, reinterpret_cast<const void*>(enter_rows), (chunk.keys.count - 1) / threads_per_block + 1,
                  &work);
  }
}

void hash_find_on_gpu(Device& device, const HashFind& find) { launch_items(device, FindPayloads{find}); }

}  // namespace shoal
