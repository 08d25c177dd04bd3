#include "storage/npy/file_region.hpp"

namespace shoal {

Words encode(const FileRegion& region) {
  const auto& [inode, size_bytes, modified_ns] = region.stamp;
  Words words{region.data_offset, region.big_endian ? 1 : 0, inode, size_bytes, modified_ns};
  for (std::size_t axis = 0; axis < region.shape.size(); ++axis) {
    words.insert(words.end(), {region.shape[axis], region.box.start[axis], region.box.shape[axis]});
  }
  return words;
}

FileRegion decode_file_region(std::span<const std::int64_t> words) {
  WordReader reader(words);
  FileRegion region{reader.next(), reader.next() != 0, {reader.next(), reader.next(), reader.next()}};
  while (!reader.done()) {
    const auto length = region.shape.emplace_back(reader.next_up_to(max_elements));
    const auto start = region.box.start.emplace_back(reader.next_up_to(length));
    region.box.shape.emplace_back(reader.next_up_to(length - start));
  }
  checked_dims(region.shape);
  return region;
}

}  // namespace shoal
