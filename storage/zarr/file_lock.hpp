#pragma once

#include "core/os/descriptor.hpp"

#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <thread>

namespace shoal {

// An advisory lock on an open file or folder, which must outlive it. It ends with its process too.
class FileLock {
 public:
  // `kind` is LOCK_SH or LOCK_EX. The holder of another lock may be stopped, so the wait has an end.
  FileLock(const Descriptor& file, int kind, std::chrono::milliseconds patience = {}) : file_(file) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (true) {
      error_ = flock(file.get(), kind | LOCK_NB) == 0 ? 0 : errno;
      if (!is_refused() || std::chrono::steady_clock::now() >= deadline) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  // Closing the file would not do, since a forked child may share it.
  ~FileLock() {
    if (is_held()) flock(file_.get(), LOCK_UN);
  }

  bool is_held() const { return error_ == 0; }
  // Because another holds it. A file system without locks neither grants nor refuses one.
  bool is_refused() const { return error_ == EWOULDBLOCK; }

 private:
  const Descriptor& file_;
  int error_ = 0;
};

}  // namespace shoal
