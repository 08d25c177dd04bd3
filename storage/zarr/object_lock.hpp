#pragma once

#include "storage/objects/object_store.hpp"
#include "storage/zarr/file_lock.hpp"

namespace shoal {

// Lets the tasks of all processes take turns at reading and rewriting one file of an array. The file itself is replaced
// or absent, so the lock is on a hidden one, which is there only meanwhile. It does nothing in an object store, and on
// a file system without locks.
class ObjectLock {
 public:
  // Throws Errc::cancelled if the thread's Supervisor wants to stop, and Errc::io if the holder never lets go.
  ObjectLock(const ObjectStore& store, std::string_view key);
  ObjectLock(const ObjectLock&) = delete;
  ObjectLock& operator=(const ObjectLock&) = delete;
  ~ObjectLock();

 private:
  bool is_file_in_place() const;

  std::string path_;
  Descriptor file_;
  std::optional<FileLock> lock_;
};

}  // namespace shoal
