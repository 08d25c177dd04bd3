#include "storage/objects/folder_walk.hpp"

#include "core/base/fail.hpp"
#include "core/os/system.hpp"
#include "core/os/temporary_files.hpp"
#include "storage/objects/names.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <thread>

namespace shoal {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;
// Zarr has a folder for each chunk index but the last, so an array with many short axes has more folders than files.
constexpr std::size_t folders_for_each_file = 32;

std::int64_t ns_of(const timespec& time) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * second_ns + time.tv_nsec);
}

std::int64_t now_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return ns_of(time);
}

// Calls `visit` with each name and its facts, until that returns false. Returns whether it saw them all.
bool visit_entries(const std::string& folder, const auto& visit) {
  const std::unique_ptr<DIR, decltype([](DIR* open) { closedir(open); })> entries(opendir(folder.c_str()));
  if (!entries && (errno == ENOENT || errno == ENOTDIR)) return true;
  while (entries) {
    errno = 0;
    const auto* entry = readdir(entries.get());
    if (entry == nullptr && errno == 0) return true;
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == ".." || (name.starts_with(".shoal-") && name.ends_with(".tmp"))) continue;
    struct stat facts{};
    if (fstatat(dirfd(entries.get()), entry->d_name, &facts, 0) != 0) {
      if (errno != ENOENT && errno != ELOOP) break;
      // A link that leads nowhere is listed, so that reading it fails and it is not taken for an absent object.
      if (fstatat(dirfd(entries.get()), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0) continue;
    }
    if (!visit(name, facts)) return false;
  }
  const auto code = errno == EACCES ? Errc::permission_denied : Errc::io;
  fail(code, "cannot list {:?}: {}", folder, errno_text());
}

// NFS, Lustre, GPFS, Ceph, BeeGFS, CIFS and SMB 2 take their times from a server.
bool has_remote_clock(const std::string& folder) {
  constexpr std::array<std::uint32_t, 7> remote{0x6969,     0x0bd00bd0, 0x47504653, 0x00c36400,
                                                0x19830326, 0xff534d42, 0xfe534d42};
  struct statfs facts{};
  return statfs(folder.c_str(), &facts) == 0 &&
         std::ranges::count(remote, static_cast<std::uint32_t>(facts.f_type)) > 0;
}

// Touches a file until its time moves on. Nothing if the folder cannot be written.
std::optional<std::int64_t> mark_remote_time(const std::string& folder) {
  const auto path = temporary_path_in(folder);
  const auto probe = create_temporary_file(path, 0600);
  struct stat first{};
  const bool is_known = probe && fstat(probe.get(), &first) == 0;
  struct stat latest = first;
  for (std::chrono::milliseconds pause(1); is_known && pause.count() < 2048; pause *= 2) {
    if (futimens(probe.get(), nullptr) != 0 || fstat(probe.get(), &latest) != 0) break;
    if (ns_of(latest.st_ctim) > ns_of(first.st_ctim)) break;
    std::this_thread::sleep_for(pause);
  }
  remove_temporary_file(path);
  return is_known ? std::optional(ns_of(first.st_ctim)) : std::nullopt;
}

}  // namespace

ObjectStamp stamp_of_file(const struct stat& facts) {
  const std::array<std::int64_t, 4> words{static_cast<std::int64_t>(facts.st_ino), facts.st_size, ns_of(facts.st_mtim),
                                          ns_of(facts.st_ctim)};
  return {version_from({reinterpret_cast<const char*>(words.data()), sizeof words}), words[3], facts.st_size};
}

std::optional<std::vector<ListedObject>> files_under(const std::string& folder, std::size_t limit) {
  std::vector<ListedObject> files;
  // Counting folders also ends a walk along links that form a loop.
  std::size_t folder_count = 0;
  for (std::vector<std::string> prefixes{""}; !prefixes.empty();) {
    const auto prefix = std::move(prefixes.back());
    prefixes.pop_back();
    const auto visit = [&](std::string_view name, const struct stat& facts) {
      if (S_ISDIR(facts.st_mode)) {
        prefixes.push_back(fmt::format("{}{}/", prefix, name));
        return ++folder_count / folders_for_each_file <= limit;
      }
      files.push_back({fmt::format("{}{}", prefix, name), stamp_of_file(facts)});
      return files.size() <= limit;
    };
    if (!visit_entries(fmt::format("{}/{}", folder, prefix), visit)) return {};
  }
  return files;
}

std::vector<std::string> folders_in(const std::string& folder) {
  std::vector<std::string> names;
  visit_entries(folder, [&](std::string_view name, const struct stat& facts) {
    if (S_ISDIR(facts.st_mode)) names.emplace_back(name);
    return true;
  });
  return names;
}

std::int64_t mark_file_time(const std::string& folder) {
  // A probe in the folder itself would look like a change to it.
  const auto above = folder + "/..";
  if (const auto remote = has_remote_clock(above) ? mark_remote_time(above) : std::nullopt) return *remote;
  // A file gets a time between the kernel's coarse clock and its fine one. Some file systems keep only the seconds.
  struct stat facts{};
  const auto tick_ns = stat(folder.c_str(), &facts) == 0 && facts.st_ctim.tv_nsec == 0 ? second_ns : 1;
  const auto mark = now_ns(CLOCK_REALTIME);
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(2);  // in case the clock is set back
  while (now_ns(CLOCK_REALTIME_COARSE) / tick_ns <= mark / tick_ns && std::chrono::steady_clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return mark;
}

std::int64_t nearest_folder_changed_ns(std::string file) {
  for (auto slash = file.rfind('/'); slash != std::string::npos; slash = file.rfind('/')) {
    file.resize(slash);
    if (struct stat facts{}; stat(file.c_str(), &facts) == 0) return ns_of(facts.st_ctim);
  }
  return 0;
}

std::string temporary_path_in(std::string_view folder) {
  return fmt::format("{}/.shoal-{:016x}.tmp", folder, random_word());
}

}  // namespace shoal
