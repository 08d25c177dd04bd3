#include "storage/zarr/object_lock.hpp"

#include "core/base/fail.hpp"
#include "core/os/awaited.hpp"
#include "storage/objects/names.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace shoal {
namespace {

// The holder may have been stopped. Going on without the lock could lose values.
constexpr std::chrono::minutes max_wait{10};

Descriptor open_lock_file(const std::string& path) {
  constexpr int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  // NFS locks only a file that is open for writing, but this one may be another user's.
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | flags, 0666));
  return file || errno != EACCES ? std::move(file) : Descriptor(open(path.c_str(), O_RDONLY | flags));
}

}  // namespace

ObjectLock::ObjectLock(const ObjectStore& store, std::string_view key) {
  if (!store.folder()) return;
  path_ = store.name_of(fmt::format(".shoal-{:016x}.lock.tmp", version_from(key)));
  const auto* supervisor = Supervisor::current();
  for (const auto deadline = std::chrono::steady_clock::now() + max_wait;;) {
    lock_.reset();
    file_ = open_lock_file(path_);
    if (!file_) fail(Errc::io, "cannot lock its chunk {:?}: {}", key, errno_text());
    const auto& lock = lock_.emplace(file_, LOCK_EX, Supervisor::period);
    // Each holder removes the file, so those who have waited for it need the next one.
    if (lock.is_held() ? is_file_in_place() : !lock.is_refused()) return;
    if (supervisor != nullptr && supervisor->wants_stop()) fail(Errc::cancelled, "the call was cancelled");
    if (std::chrono::steady_clock::now() > deadline) {
      fail(Errc::io, "other writers have kept its chunk {:?} locked for {} minutes", key, max_wait.count());
    }
  }
}

ObjectLock::~ObjectLock() {
  if (file_) unlink(path_.c_str());
}

bool ObjectLock::is_file_in_place() const {
  // Opening makes a network file system look the name up again.
  const Descriptor named(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat own{};
  struct stat there{};
  return fstat(file_.get(), &own) == 0 && fstat(named.get(), &there) == 0 && own.st_ino == there.st_ino;
}

}  // namespace shoal
