#pragma once

#include "storage/base/host_box.hpp"
#include "storage/base/scratch_bytes.hpp"
#include "storage/zarr/zarr_array.hpp"

namespace shoal {

// The number of chunks along each axis of a shard, in this order, and then 2.
Dims shard_index_shape(const Dims& shard, const Dims& chunk, const Dims& order);

struct ByteRange {
  std::int64_t offset = 0;
  std::int64_t size_bytes = 0;

  std::int64_t end() const { return offset + size_bytes; }
};

// Where in a shard each of its chunks is. A chunk is named by its index in the whole array's grid of such chunks. The
// codecs are those of the shard, and must outlive this.
class ShardIndex {
 public:
  static std::int64_t stored_bytes(const ZarrCodecs& codecs, const Dims& shard);

  // Every chunk is absent.
  ShardIndex(const ZarrCodecs& codecs, const Dims& shard);
  // From the bytes at that end of a shard of `shard_bytes` where its index is. Damage is Errc::io.
  ShardIndex(const ZarrCodecs& codecs, const Dims& shard, std::span<const std::byte> stored, std::int64_t shard_bytes);

  // Nothing if the chunk is absent. A range that leaves the shard is Errc::io.
  std::optional<ByteRange> find(const Dims& chunk) const;
  void set(const Dims& chunk, ByteRange range);
  ScratchBytes encode() const;

 private:
  HostBox table() const;
  std::byte* entry_of(const Dims& chunk) const;

  const ZarrCodecs* codecs_;
  Dims shape_;
  ScratchBytes entries_;
  std::int64_t shard_bytes_ = 0;
};

// Puts "its chunk (1, 2): " before the message of the Error that is being handled, and throws that.
[[noreturn]] void rethrow_for_inner_chunk(const Dims& shard, const Dims& chunk_shape, const Dims& chunk);

}  // namespace shoal
