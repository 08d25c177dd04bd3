#include "storage/npz/zip_archive.hpp"

#include "core/os/shared_library.hpp"
#include "storage/base/scratch_bytes.hpp"

#include <fcntl.h>
#include <zip.h>

#include <algorithm>

#define SHOAL_ZIP(function, ...) library().find<decltype(function)>(#function)(__VA_ARGS__)

namespace shoal {
namespace {

const SharedLibrary& library() {
  static const SharedLibrary loaded("libzip.so.5");
  return loaded;
}

[[noreturn]] void fail_with(zip_error_t* error) {
  const auto code = SHOAL_ZIP(zip_error_code_zip, error);
  if (code == ZIP_ER_CRC) fail(Errc::io, "its checksum (CRC-32) is wrong");
  if (code == ZIP_ER_NOZIP || code == ZIP_ER_TRUNCATED_ZIP)
    fail(Errc::invalid_argument, "the file is truncated: it lacks its list of members");
  fail(Errc::io, "libzip says {:?}", SHOAL_ZIP(zip_error_strerror, error));
}

class ZipError {
 public:
  ZipError() { SHOAL_ZIP(zip_error_init, &error_); }
  ZipError(const ZipError&) = delete;
  ZipError& operator=(const ZipError&) = delete;
  ~ZipError() { SHOAL_ZIP(zip_error_fini, &error_); }

  zip_error_t* get() { return &error_; }

 private:
  zip_error_t error_{};
};

std::string compressor_name(int method) {
  if (method == ZIP_CM_STORE) return {};
  if (method == ZIP_CM_DEFLATE) return "deflate";
  return method == ZIP_CM_BZIP2 ? "bzip2" : fmt::format("zip method {}", method);
}

}  // namespace

void CloseZip::operator()(zip* archive) const { SHOAL_ZIP(zip_discard, archive); }
void CloseZip::operator()(zip_file* member) const { SHOAL_ZIP(zip_fclose, member); }

std::int64_t ZipStream::read_some(Bytes into) {
  const auto count = SHOAL_ZIP(zip_fread, member_.get(), into.data(), std::min<std::size_t>(into.size(), 1 << 30));
  if (count < 0) fail_with(SHOAL_ZIP(zip_file_get_error, member_.get()));
  position_ += count;
  return count;
}

void ZipStream::read(Bytes into) {
  while (!into.empty()) {
    const auto count = read_some(into);
    if (count == 0) fail(Errc::io, "it is truncated: it ends after {} bytes", position_);
    into = into.subspan(count);
  }
}

void ZipStream::skip_to(std::int64_t position) {
  if (position == position_) return;
  const ScratchBytes skipped(std::min<std::int64_t>(position - position_, 256 << 10));
  while (position_ < position) read(skipped.bytes().first(std::min<std::size_t>(position - position_, skipped.size())));
}

void ZipStream::finish(std::int64_t size_bytes) {
  skip_to(size_bytes);
  std::byte more{};
  if (read_some({&more, 1}) != 0) fail(Errc::io, "it is longer than the {} bytes that it declares", size_bytes);
}

ZipArchive::ZipArchive(const StampedFile& file) : file_(file) {
  ZipError error;
  const auto descriptor = fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0);
  stream_ = descriptor >= 0 ? fdopen(descriptor, "rb") : nullptr;
  if (stream_ == nullptr) {
    const Descriptor unused(descriptor);
    fail(Errc::io, "{}", errno_text());
  }
  // Each of these takes over the one before, if it succeeds.
  auto* source = SHOAL_ZIP(zip_source_filep_create, stream_, 0, ZIP_LENGTH_TO_END, error.get());
  if (source != nullptr) archive_.reset(SHOAL_ZIP(zip_open_from_source, source, ZIP_RDONLY, error.get()));
  if (archive_) return;
  if (source != nullptr) {
    SHOAL_ZIP(zip_source_free, source);
  } else {
    std::fclose(stream_);
  }
  fail_with(error.get());
}

std::vector<ZipMember> ZipArchive::members() const {
  std::vector<ZipMember> members(SHOAL_ZIP(zip_get_num_entries, archive_.get(), 0));
  for (std::uint64_t index = 0; index < members.size(); ++index) {
    zip_stat_t facts{};
    if (SHOAL_ZIP(zip_stat_index, archive_.get(), index, 0, &facts) != 0)
      fail_with(SHOAL_ZIP(zip_get_error, archive_.get()));
    const auto size_bytes = static_cast<std::int64_t>(std::min<std::uint64_t>(facts.size, max_array_bytes));
    members[index] = {index, facts.name, size_bytes, compressor_name(facts.comp_method), facts.crc};
  }
  return members;
}

ZipStream ZipArchive::open(std::uint64_t index) const {
  auto* member = SHOAL_ZIP(zip_fopen_index, archive_.get(), index, 0);
  if (member == nullptr) fail_with(SHOAL_ZIP(zip_get_error, archive_.get()));
  return ZipStream(member);
}

// libzip has no call for this. The offset shows in where it stands after it has read the member's first bytes.
std::optional<std::int64_t> ZipArchive::offset_of(const ZipMember& member) const {
  if (!member.compressor.empty()) return {};
  std::string start(std::min<std::int64_t>(member.size_bytes, 64), '\0');
  auto stream = open(member.index);
  stream.read(std::as_writable_bytes(std::span(start)));
  const auto offset = ftello(stream_) - std::ssize(start);
  if (offset < 0 || file_.text_at(offset, std::ssize(start)) != start) return {};
  if (member.size_bytes > file_.size_bytes() - offset)
    fail(Errc::io, "it is truncated: it goes on past the file's end");
  return offset;
}

}  // namespace shoal
