#include "storage/base/stamped_file.hpp"

#include "core/os/system.hpp"
#include "storage/objects/object_store.hpp"

#include <fmt/ranges.h>

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

namespace shoal {
namespace {

// Opening a named pipe would otherwise wait for its writer.
Descriptor open_to_read(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::string local_path(const std::string& location) {
  const auto path = path_on_disk(location);
  if (!path) fail(Errc::invalid_argument, "cannot read {:?}: only Zarr is read from a URL", without_secrets(location));
  return *path;
}

}  // namespace

FileStamp FileStamp::of(int descriptor) {
  struct stat facts{};
  fstat(descriptor, &facts);
  return {static_cast<std::int64_t>(facts.st_ino), facts.st_size,
          facts.st_mtim.tv_sec * 1'000'000'000 + facts.st_mtim.tv_nsec};
}

StampedFile::StampedFile(const std::filesystem::path& path)
    : path_(local_path(path)), descriptor_(open_to_read(path_)) {
  struct stat facts{};
  if (!descriptor_ || fstat(descriptor(), &facts) != 0) fail(Errc::io, "cannot read {:?}: {}", path_, errno_text());
  if (!S_ISREG(facts.st_mode)) fail(Errc::io, "cannot read {:?}: it is not a regular file", path_);
  stamp_ = FileStamp::of(descriptor());
}

StampedFile::StampedFile(std::string path, WordReader& words)
    : path_(std::move(path)), descriptor_(open_to_read(path_)) {
  if (!descriptor_) {
    const auto cause = errno_text();
    fail(Errc::io, "cannot open {:?} on the host {}: {}; every worker must see it at that path", path_, host_name(),
         cause);
  }
  stamp_ = {words.next(), words.next(), words.next()};
  require_unchanged();
}

void StampedFile::read(std::int64_t offset, Bytes into) const {
  while (!into.empty()) {
    const auto count = TEMP_FAILURE_RETRY(pread(descriptor(), into.data(), into.size(), offset));
    if (count < 0) fail(Errc::io, "{}", errno_text());
    if (count == 0) fail(Errc::io, "it is truncated: it ends before byte {}", offset);
    offset += count;
    into = into.subspan(count);
  }
}

std::string StampedFile::text_at(std::int64_t offset, std::int64_t most_bytes) const {
  std::string text(std::clamp<std::int64_t>(size_bytes() - offset, 0, most_bytes), '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

FileFormat StampedFile::format() const {
  const auto start = text_at(0, 8);
  if (start.starts_with("\x93NUMPY")) return FileFormat::npy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return FileFormat::zip;
  if (start.starts_with("CDF\1") || start.starts_with("CDF\2") || start.starts_with("CDF\5"))
    return FileFormat::netcdf_classic;
  // HDF5 may follow a block of the user's own, as in MATLAB's files.
  for (std::int64_t offset = 0; offset < size_bytes(); offset = std::max<std::int64_t>(2 * offset, 512)) {
    if (text_at(offset, 8) == "\x89HDF\r\n\x1a\n") return FileFormat::hdf5;
  }
  return FileFormat::unknown;
}

// By its path, since libraries open it that way. A network file system also refreshes what it knows only on opening.
void StampedFile::require_unchanged() const {
  const auto now = open_to_read(path_);
  if (!now && errno != ENOENT) fail(Errc::io, "cannot read {:?}: {}", path_, errno_text());
  if (!now || FileStamp::of(now.get()) != stamp_)
    fail(Errc::data_lost,
         "{:?} has changed since it was opened, or is another file on the host {}. Open it again, or persist the array "
         "before its file changes",
         path_, host_name());
}

void StampedFile::fail_reading(std::string_view array, const Error& error) const {
  require_unchanged();
  if (array.empty()) fail(error.code(), "cannot read {:?}: {}", path_, error.what());
  fail(error.code(), "cannot read {:?} in {:?}: {}", array, path_, error.what());
}

void refuse_absent_array(std::vector<std::string> present) {
  constexpr std::size_t most_shown = 30;
  if (present.empty()) fail(Errc::invalid_argument, "the file has no arrays");
  std::ranges::sort(present);
  const auto shown = std::span(present).first(std::min(present.size(), most_shown));
  fail(Errc::invalid_argument, "there is no such array; the file has {:?}{}", fmt::join(shown, ", "),
       shown.size() < present.size() ? fmt::format(" and {} more", present.size() - shown.size()) : "");
}

}  // namespace shoal
