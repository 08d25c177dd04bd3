#pragma once

#include "core/ir/piece.hpp"
#include "core/ir/words.hpp"
#include "core/os/descriptor.hpp"

#include <filesystem>

namespace shoal {

enum class FileFormat { unknown, npy, zip, netcdf_classic, hdf5 };

// Tells a file from a later one of the same name.
struct FileStamp {
  std::int64_t inode = 0;
  std::int64_t size_bytes = 0;
  std::int64_t modified_ns = 0;

  static FileStamp of(int descriptor);
  bool operator==(const FileStamp&) const = default;
};

// A file that is open for reading, and the stamp that it must keep.
class StampedFile {
 public:
  static constexpr std::size_t stamp_words = 3;

  // As it is now.
  explicit StampedFile(const std::filesystem::path& path);
  // As it was in the process that gave these words. Throws Errc::data_lost if it has changed.
  StampedFile(std::string path, WordReader& words);

  Words words() const { return {stamp_.inode, stamp_.size_bytes, stamp_.modified_ns}; }
  const std::string& path() const { return path_; }  // absolute
  int descriptor() const { return descriptor_.get(); }
  std::int64_t size_bytes() const { return stamp_.size_bytes; }

  void read(std::int64_t offset, Bytes into) const;
  // Shorter if the file ends first.
  std::string text_at(std::int64_t offset, std::int64_t most_bytes) const;
  // By its signature.
  FileFormat format() const;

  void require_unchanged() const;

  // Runs `action`, and names the file and the array, if there is one, in its error. A change of the file explains any
  // error, and is reported in its place.
  template <class Action>
  auto reading(std::string_view array, const Action& action) const {
    try {
      return action();
    } catch (const Error& error) {
      fail_reading(array, error);
    }
  }

 private:
  [[noreturn]] void fail_reading(std::string_view array, const Error& error) const;

  std::string path_;
  Descriptor descriptor_;
  FileStamp stamp_;
};

// Throws for an array that a file lacks, with the first names of those that it has.
[[noreturn]] void refuse_absent_array(std::vector<std::string> present);

}  // namespace shoal
