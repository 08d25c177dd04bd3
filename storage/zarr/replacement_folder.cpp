#include "storage/zarr/replacement_folder.hpp"

#include "core/base/fail.hpp"
#include "core/os/system.hpp"
#include "storage/objects/names.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <vector>

namespace shoal {
namespace {

namespace fs = std::filesystem;

constexpr int max_links = 40;
constexpr int max_holder_attempts = 8;

// A writer clears only the holders of its own target. So where locks do not reach across machines, it can still fail
// no write but a rival for that target.
std::string holder_prefix(const fs::path& target) {
  return fmt::format(".shoal-{:016x}-", version_from(target.filename().native()));
}

Descriptor open_lock(const fs::path& holder) {
  return Descriptor(open((holder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
}

bool is_absent(const fs::path& path) { return access(path.c_str(), F_OK) != 0 && errno == ENOENT; }

// Removes all that is in a locked holder. If the old folder had been moved aside and nothing took its place, it returns
// there. Each folder is renamed before it is taken apart, so that none is ever put in place with parts missing.
void empty_holder(const fs::path& holder, const fs::path& target) {
  const auto old = holder / "old";
  if (!is_absent(old) && is_absent(target) && rename(old.c_str(), target.c_str()) != 0) return;
  std::error_code ignored;
  const auto discarded = holder / "discarded";
  fs::remove_all(discarded, ignored);
  for (const auto* name : {"new", "old"}) {
    if (rename((holder / name).c_str(), discarded.c_str()) == 0) fs::remove_all(discarded, ignored);
  }
  unlink((holder / "lock").c_str());
}

void clear_abandoned_holders(const fs::path& target) {
  const auto prefix = holder_prefix(target);
  std::vector<fs::path> holders;
  std::error_code error;
  for (fs::directory_iterator entry(target.parent_path(), error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().filename().native().starts_with(prefix)) holders.push_back(entry->path());
  }
  for (const auto& holder : holders) {
    struct stat facts{};
    if (lstat(holder.c_str(), &facts) != 0 || !S_ISDIR(facts.st_mode) || facts.st_uid != geteuid()) continue;
    {
      const auto file = open_lock(holder);
      const FileLock lock(file, LOCK_EX);
      if (!lock.is_held()) continue;
      empty_holder(holder, target);
    }
    rmdir(holder.c_str());
  }
}

}  // namespace

fs::path real_path(const fs::path& path) {
  std::error_code error;
  auto real = fs::weakly_canonical(path, error);
  for (int links = 0; !error && links < max_links; ++links) {
    std::error_code no_link;
    const auto next = fs::read_symlink(real, no_link);
    if (no_link) break;
    real = fs::weakly_canonical(real.parent_path() / next, error);
    if (!real.has_filename()) real = real.parent_path();
  }
  if (error) fail(Errc::io, "cannot write {:?}: {}", path.string(), error.message());
  return real;
}

ReplacementFolder::ReplacementFolder(fs::path target) : target_(std::move(target)) {
  clear_abandoned_holders(target_);
  for (int attempts = 1; !make_holder(); ++attempts) check(attempts < max_holder_attempts);
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) {
    // Only a member may give a folder to a group, and some file systems have neither groups nor modes.
    [[maybe_unused]] const int refused = chown(path().c_str(), static_cast<uid_t>(-1), old.st_gid);
    chmod(path().c_str(), (old.st_mode & 07777U) | S_IRWXU);
  }
}

// False if that fails, perhaps because another writer has cleared the holder before it was locked.
bool ReplacementFolder::make_holder() {
  holder_ = target_.parent_path() / fmt::format("{}{:016x}.tmp", holder_prefix(target_), random_word());
  check(mkdir(holder_.c_str(), 0777) == 0);
  lock_.reset();
  lock_file_ = open_lock(holder_);
  const auto lock_path = holder_ / "lock";
  if (lock_file_ && !lock_.emplace(lock_file_, LOCK_EX).is_refused() && !is_absent(lock_path) &&
      mkdir(path().c_str(), 0777) == 0) {
    return true;
  }
  const int cause = errno;
  unlink(lock_path.c_str());
  rmdir(holder_.c_str());
  errno = cause;
  return false;
}

ReplacementFolder::~ReplacementFolder() {
  empty_holder(holder_, target_);
  // NFS keeps a removed file in its folder for as long as it is open.
  lock_.reset();
  lock_file_ = Descriptor();
  rmdir(holder_.c_str());
}

bool ReplacementFolder::take_free_place() {
  if (rename(path().c_str(), target_.c_str()) == 0) return true;
  check(errno == ENOTEMPTY || errno == EEXIST);
  return false;
}

void ReplacementFolder::take_place_of_old() {
  const auto fresh = path();
  if (renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) return;
  check(errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP);
  check(rename(target_.c_str(), (holder_ / "old").c_str()) == 0);
  check(rename(fresh.c_str(), target_.c_str()) == 0);
}

void ReplacementFolder::check(bool succeeded) const {
  if (!succeeded) fail(Errc::io, "cannot write {:?}: {}", target_.string(), errno_text());
}

}  // namespace shoal
