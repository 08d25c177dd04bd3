#include "cluster/cluster_lock.hpp"

#include "core/fail.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace shoal {

std::string lock_path(const std::filesystem::path& cluster_file) { return cluster_file.string() + ".lock"; }

std::optional<ClusterLock> ClusterLock::try_take(const std::filesystem::path& cluster_file) {
  const auto path = lock_path(cluster_file);
  while (true) {
    Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!file || flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      if (file && errno == EWOULDBLOCK) return {};
      fail(Errc::io, "cannot lock {}: {}", path, errno_text());
    }
    // Its last holder may have removed the file between our opening and our locking it.
    struct stat locked{};
    struct stat named{};
    if (fstat(file.get(), &locked) == 0 && stat(path.c_str(), &named) == 0 && locked.st_ino == named.st_ino) {
      return ClusterLock(path, std::move(file));
    }
  }
}

bool ClusterLock::is_held(const std::filesystem::path& cluster_file) {
  std::error_code absent;
  return std::filesystem::exists(lock_path(cluster_file), absent) && !try_take(cluster_file);
}

ClusterLock::~ClusterLock() {
  if (file_) unlink(path_.c_str());
}

}  // namespace shoal
