#pragma once

#include "core/ir/box.hpp"
#include "core/ir/words.hpp"
#include "storage/base/stamped_file.hpp"

namespace shoal {

// A box of a row-major array in a file.
struct FileRegion {
  std::int64_t data_offset = 0;
  bool big_endian = false;
  FileStamp stamp{};  // checked when reading
  Dims shape{};
  Box box{};
};

Words encode(const FileRegion& region);
FileRegion decode_file_region(std::span<const std::int64_t> words);

}  // namespace shoal
