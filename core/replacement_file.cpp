#include "core/replacement_file.hpp"

#include "core/fail.hpp"
#include "core/system.hpp"

#include <fcntl.h>

namespace shoal {

ReplacementFile::ReplacementFile(const std::filesystem::path& target, unsigned mode) {
  std::error_code error;
  target_ = std::filesystem::weakly_canonical(std::filesystem::absolute(target, error), error);
  if (error) fail(Errc::io, "cannot write {}: {}", target.string(), error.message());
  if (const auto old = std::filesystem::status(target_, error); exists(old) && !is_regular_file(old)) {
    fail(Errc::io, "cannot write {}: it is not a regular file", target.string());
  }
  path_ = target_.parent_path() / fmt::format(".shoal-{:016x}.tmp", random_word());
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  check(static_cast<bool>(file_));
}

ReplacementFile::~ReplacementFile() { unlink(path_.c_str()); }

void ReplacementFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = TEMP_FAILURE_RETRY(::write(file_.get(), bytes.data(), bytes.size()));
    check(written > 0);
    bytes.remove_prefix(written);
  }
}

void ReplacementFile::commit() { check(fsync(file_.get()) == 0 && rename(path_.c_str(), target_.c_str()) == 0); }

void ReplacementFile::check(bool succeeded) const {
  if (!succeeded) fail(Errc::io, "cannot write {}: {}", target_.string(), errno_text());
}

}  // namespace shoal
