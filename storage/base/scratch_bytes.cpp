#include "storage/base/scratch_bytes.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace shoal {
namespace {

// malloc reuses smaller blocks well enough.
constexpr std::size_t min_kept_bytes = std::size_t{64} << 10;
// So a thread keeps at most 64 MiB.
constexpr std::size_t max_kept_bytes = std::size_t{16} << 20;
constexpr std::size_t kept_blocks = 4;

struct Block {
  std::unique_ptr<std::byte[]> memory;  // NOLINT(*-c-arrays)
  std::size_t capacity = 0;
};

// From the smallest to the largest.
thread_local std::array<Block, kept_blocks> kept;

}  // namespace

ScratchBytes::ScratchBytes(std::size_t size) : size_(size), capacity_(size) {
  const auto fitting = std::ranges::lower_bound(kept, size, {}, &Block::capacity);
  if (size < min_kept_bytes || fitting == kept.end()) {
    memory_ = std::make_unique_for_overwrite<std::byte[]>(size);  // NOLINT(*-c-arrays)
    return;
  }
  memory_ = std::move(fitting->memory);
  capacity_ = std::exchange(fitting->capacity, 0);
  std::ranges::sort(kept, {}, &Block::capacity);
}

ScratchBytes::~ScratchBytes() {
  if (capacity_ < min_kept_bytes || capacity_ > max_kept_bytes || capacity_ <= kept.front().capacity) return;
  kept.front() = {std::move(memory_), capacity_};
  std::ranges::sort(kept, {}, &Block::capacity);
}

void ScratchBytes::resize(std::size_t size) {
  if (size > capacity_) {
    ScratchBytes larger(std::max(size, 2 * capacity_));
    if (size_ > 0) std::memcpy(larger.data(), data(), size_);
    swap(larger);
  }
  size_ = size;
}

void ScratchBytes::swap(ScratchBytes& other) noexcept {
  std::swap(memory_, other.memory_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
}

}  // namespace shoal
