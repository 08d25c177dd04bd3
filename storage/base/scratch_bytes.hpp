#pragma once

#include "core/ir/piece.hpp"

#include <memory>

namespace shoal {

// Bytes that are not initialised. Each thread keeps some that it has used for the next chunk, which saves page faults.
class ScratchBytes {
 public:
  ScratchBytes() = default;
  explicit ScratchBytes(std::size_t size);
  ScratchBytes(ScratchBytes&& other) noexcept { swap(other); }
  ScratchBytes& operator=(ScratchBytes&& other) noexcept {
    swap(other);
    return *this;
  }
  ~ScratchBytes();

  std::byte* data() const { return memory_.get(); }
  std::size_t size() const { return size_; }
  Bytes bytes() const { return {data(), size_}; }
  // Keeps the bytes that it has, up to the new size.
  void resize(std::size_t size);

 private:
  void swap(ScratchBytes& other) noexcept;

  std::unique_ptr<std::byte[]> memory_;  // NOLINT(*-c-arrays)
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace shoal
