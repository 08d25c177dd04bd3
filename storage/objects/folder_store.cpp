#include "storage/objects/folder_store.hpp"

#include "core/os/file_size_limit.hpp"
#include "core/os/temporary_files.hpp"
#include "storage/objects/folder_walk.hpp"
#include "storage/objects/names.hpp"
#include "storage/objects/reused_buffer.hpp"
#include "storage/objects/wanted_range.hpp"

#include <fcntl.h>

namespace shoal {
namespace {

constexpr int max_reads_of_changing_file = 3;

[[noreturn]] void fail_to(std::string_view verb, const std::string& path) {
  const auto code = errno == EACCES || errno == EPERM ? Errc::permission_denied : Errc::io;
  fail(code, "cannot {} {:?}: {}", verb, path, write_error_text());
}

struct OpenFile {
  Descriptor descriptor{};  // empty if there is no such file
  ObjectStamp stamp{};
};

OpenFile open_file(const std::string& path) {
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat facts{};
  if (!file && (errno == ENOENT || errno == ENOTDIR)) {
    // Tools such as git-annex leave a link for each file that they have not fetched. Its values are not fill values.
    if (lstat(path.c_str(), &facts) != 0 || !S_ISLNK(facts.st_mode)) return {};
    fail(Errc::io, "cannot read {:?}: it is a link to a file that is not there", path);
  }
  if (!file || fstat(file.get(), &facts) != 0) fail_to("read", path);
  if (!S_ISREG(facts.st_mode)) fail(Errc::io, "cannot read {:?}: it is not a regular file", path);
  return {std::move(file), stamp_of_file(facts)};
}

// Nothing if the file has changed since it was opened, because its stamp would then not be that of these bytes.
std::optional<Object> read_file(const OpenFile& file, const std::string& path, const ObjectRequest& request,
                                ReusedBuffer& buffer) {
  const auto [first, count] = WantedRange::of(request, file.stamp.size_bytes);
  if (count > request.limit_bytes) refuse_large_object(fmt::format("{:?}", path), request.limit_bytes);
  const auto bytes = buffer.sized(count);
  for (std::int64_t done = 0; done < count;) {
    const auto got = TEMP_FAILURE_RETRY(pread(file.descriptor.get(), &bytes[done], count - done, first + done));
    if (got == 0 || (got < 0 && errno == ESTALE)) return {};
    if (got < 0) fail_to("read", path);
    done += got;
  }
  struct stat facts{};
  if (fstat(file.descriptor.get(), &facts) != 0 || stamp_of_file(facts).version != file.stamp.version) return {};
  return Object{bytes, file.stamp};
}

bool write_all(const Descriptor& file, std::span<const std::byte> bytes) {
  const FileSizeSignalGuard guard;
  while (!bytes.empty()) {
    const auto written = TEMP_FAILURE_RETRY(write(file.get(), bytes.data(), bytes.size()));
    if (written <= 0) return false;
    bytes = bytes.subspan(written);
  }
  // A network file system reports a failed write only when a descriptor is closed.
  return close(fcntl(file.get(), F_DUPFD_CLOEXEC, 0)) == 0;
}

void replace_file(const std::string& path, std::span<const std::byte> bytes) {
  const auto holder = path.substr(0, path.rfind('/'));
  const auto temporary = temporary_path_in(holder);
  auto file = create_temporary_file(temporary, 0666);
  if (!file && errno == ENOENT) {
    std::error_code error;
    std::filesystem::create_directories(holder, error);
    errno = error.value();
    if (error) fail_to("make the folder", holder);
    file = create_temporary_file(temporary, 0666);
  }
  const bool is_written = file && write_all(file, bytes) && rename(temporary.c_str(), path.c_str()) == 0;
  const int cause = errno;
  remove_temporary_file(temporary);
  errno = cause;
  if (!is_written) fail_to("write", path);
}

class FolderStore final : public ObjectStore {
 public:
  explicit FolderStore(std::string path) : path_(std::move(path)) {}

  std::string description() const override { return path_; }
  std::string name_of(std::string_view key) const override {
    return key.empty() ? path_ : fmt::format("{}/{}", path_ == "/" ? "" : std::string_view(path_), key);
  }
  std::optional<std::filesystem::path> folder() const override { return path_; }
  std::shared_ptr<ObjectStore> below(std::string_view prefix) const override {
    prefix = trimmed(prefix, "/");
    return open_folder_store(prefix.empty() ? path_ : path_of(prefix));
  }
  std::shared_ptr<ObjectStore> parent() const override {
    return path_ == "/" ? nullptr : open_folder_store(path_.substr(0, std::max<std::size_t>(1, path_.rfind('/'))));
  }

  void get(std::span<const ObjectRequest> requests, const Take& take) const override {
    ReusedBuffer buffer;
    std::string path;
    OpenFile file;
    for (std::size_t index = 0; index < requests.size(); ++index) {
      const auto& request = requests[index];
      // The chunks of a shard are ranges of one file.
      if (index == 0 || request.key != requests[index - 1].key) {
        path = path_of(request.key);
        file = open_file(path);
      }
      std::optional<Object> object;
      for (int reads = 1; file.descriptor; ++reads) {
        object = read_file(file, path, request, buffer);
        if (object) break;
        if (reads == max_reads_of_changing_file) fail(Errc::data_lost, "{:?} has changed while it was read", path);
        file = open_file(path);
      }
      take(index, object ? &*object : nullptr);
    }
  }

  void put_all(std::span<const NewObject> objects) const override {
    for (const auto& [key, bytes] : objects) replace_file(path_of(key), bytes);
  }

  void erase(std::span<const std::string> keys) const override {
    for (const auto& key : keys) {
      const auto path = path_of(key);
      if (unlink(path.c_str()) != 0 && errno != ENOENT && errno != ENOTDIR) fail_to("remove", path);
    }
  }

  std::optional<std::vector<ListedObject>> list(std::size_t limit) const override { return files_under(path_, limit); }
  std::optional<std::vector<std::string>> list_folders() const override { return folders_in(path_); }
  std::int64_t mark_time(std::int64_t /*known_change_ns*/) const override { return mark_file_time(path_); }

 private:
  std::string path_of(std::string_view key) const {
    require_key(key, path_);
    return name_of(key);
  }

  std::string path_;
};

}  // namespace

std::shared_ptr<ObjectStore> open_folder_store(std::string path) {
  return std::make_shared<FolderStore>(std::move(path));
}

}  // namespace shoal
