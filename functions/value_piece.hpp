#pragma once

#include "functions/task_frame.hpp"

#include <shoal/value.hpp>

namespace shoal::detail {

// Bytes of a value that lie in a worker's memory system, perhaps spilled. Each call may wait, and may throw.
class StoredBytes {
 public:
  struct InHost {
    std::string_view bytes;
    std::shared_ptr<const void> owner;
  };

  virtual ~StoredBytes() = default;

  virtual std::size_t size_bytes() const = 0;
  // To the host's memory or the device's.
  virtual void copy_to(std::byte* to) = 0;
  virtual InHost in_host() = 0;
  // They stay there while the owner lasts.
  virtual DeviceMemory on_device() = 0;
};

// A stretch of encoded bytes.
struct ValuePiece {
  std::string_view bytes{};
  StoredBytes* stored = nullptr;  // in place of `bytes`

  std::size_t size_bytes() const { return stored != nullptr ? stored->size_bytes() : bytes.size(); }
};

// What comes before the elements of an encoded array.
struct ArrayHead {
  Dims shape;
  DType dtype;

  static ArrayHead read(ValueReader& in);
  std::string encoded() const;
  std::int64_t body_bytes() const;
  bool operator==(const ArrayHead&) const = default;
};

}  // namespace shoal::detail
