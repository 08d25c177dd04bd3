// A zip archive through libzip, which loads on first use. Errors give the cause, to which the caller adds the file.
#pragma once

#include "storage/base/stamped_file.hpp"

#include <cstdio>
#include <memory>

struct zip;
struct zip_file;

namespace shoal {

struct ZipMember {
  std::uint64_t index = 0;
  std::string name{};
  std::int64_t size_bytes = 0;  // after decompression
  std::string compressor{};     // empty if it is stored as it is
  std::uint32_t crc = 0;
};

struct CloseZip {
  void operator()(zip* archive) const;
  void operator()(zip_file* member) const;
};

// The bytes of a member, from first to last. It must not outlive its archive.
class ZipStream {
 public:
  explicit ZipStream(zip_file* member) : member_(member) {}

  std::int64_t position() const { return position_; }
  void read(Bytes into);
  void skip_to(std::int64_t position);
  // Reads the rest, which lets libzip check the CRC.
  void finish(std::int64_t size_bytes);

 private:
  std::int64_t read_some(Bytes into);

  std::unique_ptr<zip_file, CloseZip> member_;
  std::int64_t position_ = 0;
};

class ZipArchive {
 public:
  explicit ZipArchive(const StampedFile& file);

  std::vector<ZipMember> members() const;
  ZipStream open(std::uint64_t index) const;
  // Where in the file the bytes of a member start, if it is stored as it is and they can be found.
  std::optional<std::int64_t> offset_of(const ZipMember& member) const;

 private:
  const StampedFile& file_;
  std::FILE* stream_ = nullptr;  // the archive owns it
  std::unique_ptr<zip, CloseZip> archive_;
};

}  // namespace shoal
