#pragma once

#include "core/descriptor.hpp"

#include <atomic>
#include <semaphore>

namespace shoal {

// While one of these lasts, UCX's own thread, which sets up the connections of the whole process, handles no event.
// If that cannot be arranged within a second, it does nothing.
class UcxPause {
 public:
  UcxPause();
  ~UcxPause();
  UcxPause(const UcxPause&) = delete;
  UcxPause& operator=(const UcxPause&) = delete;

 private:
  std::binary_semaphore began_{0};
  std::binary_semaphore ended_{0};
  std::atomic<bool> has_left_ = false;
  Descriptor event_;
  bool is_registered_ = false;
};

}  // namespace shoal
