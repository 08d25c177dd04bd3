#pragma once

#include "storage/objects/object_store.hpp"
#include "storage/zarr/file_lock.hpp"

namespace shoal {

// Lets writers take turns at reading and rewriting a group's metadata. On disk that holds between processes, and the
// group's folder is made if it is missing. Object stores have no locks, so there it holds only within this process.
// A thread takes one at a time.
class GroupLock {
 public:
  explicit GroupLock(const ObjectStore& group);
  GroupLock(const GroupLock&) = delete;
  GroupLock& operator=(const GroupLock&) = delete;
  ~GroupLock();

 private:
  Descriptor folder_;
  std::optional<FileLock> on_disk_;
};

}  // namespace shoal
