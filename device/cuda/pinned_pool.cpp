#include "device/cuda/pinned_pool.hpp"

#include <algorithm>
#include <bit>

namespace shoal::cuda {

HostMemory PinnedPool::allocate(std::int64_t size_bytes) {
  constexpr std::size_t max_idle_bytes = std::size_t{1} << 30;
  const auto capacity = std::bit_ceil(std::max<std::size_t>(static_cast<std::size_t>(size_bytes), 4096));
  void* memory = nullptr;
  decltype(idle_) surplus;  // freeing waits for the device, so it happens here and outside the lock
  {
    const std::scoped_lock lock(mutex_);
    if (auto found = idle_.extract(capacity)) {
      memory = found.mapped().release();
      idle_bytes_ -= capacity;
    } else if (idle_bytes_ > max_idle_bytes) {
      surplus.swap(idle_);
      idle_bytes_ = 0;
    }
  }
  surplus.clear();
  if (memory == nullptr) check(cudaMallocHost(&memory, capacity), "pin host memory");
  return {static_cast<std::byte*>(memory), [this, capacity](std::byte* returned) {
            const std::scoped_lock lock(mutex_);
            idle_.emplace(capacity, returned);
            idle_bytes_ += capacity;
          }};
}

}  // namespace shoal::cuda
