#include "storage/zarr/shard_index.hpp"

#include "core/base/fail.hpp"
#include "storage/zarr/axis_order.hpp"
#include "storage/zarr/byte_codecs.hpp"
#include "storage/zarr/chunk_codec.hpp"

#include <cstring>

namespace shoal {
namespace {

constexpr std::int64_t word_bytes = 8;
static_assert(sizeof(ByteRange) == 2 * word_bytes);

}  // namespace

Dims shard_index_shape(const Dims& shard, const Dims& chunk, const Dims& order) {
  auto counts = shard;
  for (std::size_t axis = 0; axis < counts.size(); ++axis) counts[axis] /= chunk[axis];
  auto shape = in_order(counts, order);
  shape.push_back(2);
  return shape;
}

std::int64_t ShardIndex::stored_bytes(const ZarrCodecs& codecs, const Dims& shard) {
  const auto chunks = product(shard) / product(codecs.sharding->chunk);
  return max_encoded_bytes(codecs.sharding->index_codecs.byte_codecs, chunks * 2 * word_bytes);
}

ShardIndex::ShardIndex(const ZarrCodecs& codecs, const Dims& shard)
    : codecs_(&codecs),
      shape_(shard_index_shape(shard, codecs.sharding->chunk, codecs.order)),
      entries_(product(shape_) * word_bytes) {
  std::memset(entries_.data(), 0xff, entries_.size());
}

ShardIndex::ShardIndex(const ZarrCodecs& codecs, const Dims& shard, std::span<const std::byte> stored,
                       std::int64_t shard_bytes)
    : codecs_(&codecs),
      shape_(shard_index_shape(shard, codecs.sharding->chunk, codecs.order)),
      shard_bytes_(shard_bytes) {
  const auto size = stored_bytes(codecs, shard);
  if (std::ssize(stored) < size) {
    fail(Errc::io, "it is truncated: it has {} bytes, and its index alone takes {}", stored.size(), size);
  }
  entries_ = ScratchBytes(product(shape_) * word_bytes);
  const auto into = table();
  try {
    decode_chunk(codecs.sharding->index_codecs, DType::uint64, into.box,
                 codecs.sharding->is_index_at_start ? stored.first(size) : stored.last(size), into.box, into);
  } catch (const Error& error) {
    fail(error.code(), "the index of the shard: {}", error.what());
  }
}

std::optional<ByteRange> ShardIndex::find(const Dims& chunk) const {
  std::array<std::uint64_t, 2> entry{};
  std::memcpy(entry.data(), entry_of(chunk), sizeof entry);
  const auto [offset, size] = entry;
  if (offset == UINT64_MAX && size == UINT64_MAX) return {};
  const auto end = static_cast<std::uint64_t>(shard_bytes_);
  if (offset > end || size > end - offset) {
    fail(Errc::io, "the shard is truncated or damaged: it has {} bytes, and its index gives {} bytes at offset {}", end,
         size, offset);
  }
  return ByteRange{static_cast<std::int64_t>(offset), static_cast<std::int64_t>(size)};
}

void ShardIndex::set(const Dims& chunk, ByteRange range) { std::memcpy(entry_of(chunk), &range, sizeof range); }

ScratchBytes ShardIndex::encode() const {
  const auto values = table();
  return *encode_chunk(codecs_->sharding->index_codecs, DType::uint64, values.box, values, {}, false);
}

HostBox ShardIndex::table() const { return {entries_.data(), {Dims(shape_.size(), 0), shape_}, word_bytes}; }

std::byte* ShardIndex::entry_of(const Dims& chunk) const {
  const auto& order = codecs_->order;
  std::int64_t entry = 0;
  for (std::size_t place = 0; place < chunk.size(); ++place) {
    entry = entry * shape_[place] + chunk[order.empty() ? place : order[place]] % shape_[place];
  }
  return entries_.data() + entry * 2 * word_bytes;
}

void rethrow_for_inner_chunk(const Dims& shard, const Dims& chunk_shape, const Dims& chunk) {
  auto position = chunk;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) position[axis] %= shard[axis] / chunk_shape[axis];
  const auto error = current_error(Errc::io);
  fail(error.code(), "its chunk {}: {}", to_string(Shape(position)), error.what());
}

}  // namespace shoal
