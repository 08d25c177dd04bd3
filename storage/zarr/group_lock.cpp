#include "storage/zarr/group_lock.hpp"

#include "core/os/fork.hpp"

#include <fcntl.h>

#include <atomic>

namespace shoal {
namespace {

// After this a writer goes on without the lock, whose holder is then stopped, or is no writer.
constexpr std::chrono::seconds max_wait{30};

// Zero, or one more than the fork depth of the process that holds it. A mutex would stay locked in a forked child.
std::atomic<std::uint64_t> holder = 0;

}  // namespace

GroupLock::GroupLock(const ObjectStore& group) {
  if (const auto folder = group.folder()) {
    std::error_code reported_by_the_write;
    std::filesystem::create_directories(*folder, reported_by_the_write);
    folder_ = Descriptor(open(folder->c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (on_disk_.emplace(folder_, LOCK_EX, max_wait).is_held()) return;
    on_disk_.reset();
  }
  const auto this_process = fork_depth() + 1;
  while (holder.exchange(this_process) == this_process) holder.wait(this_process);
}

GroupLock::~GroupLock() {
  if (on_disk_) return;
  holder = 0;
  holder.notify_one();
}

}  // namespace shoal
