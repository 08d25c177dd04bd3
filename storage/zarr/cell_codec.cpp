#include "storage/zarr/cell_codec.hpp"

#include "core/base/fail.hpp"
#include "storage/zarr/byte_codecs.hpp"
#include "storage/zarr/cell_grid.hpp"
#include "storage/zarr/chunk_codec.hpp"
#include "storage/zarr/shard_index.hpp"

#include <algorithm>

namespace shoal {
namespace {

// For frames that readers skip, long headers, and unused space in a shard.
constexpr std::int64_t slack_bytes = std::int64_t{1} << 20;

// The most bytes that the byte codecs are given.
std::int64_t max_plain_bytes(const ZarrCodecs& codecs, const Dims& shape, DType dtype) {
  if (!codecs.sharding) return product(shape) * item_bytes(dtype);
  const auto& inner = codecs.sharding->codecs;
  const auto& chunk = codecs.sharding->chunk;
  const auto chunk_bytes = max_encoded_bytes(inner.byte_codecs, max_plain_bytes(inner, chunk, dtype));
  const auto bytes = product(shape) / product(chunk) * chunk_bytes + ShardIndex::stored_bytes(codecs, shape);
  return product(shape) > max_zarr_chunk_bytes / item_bytes(dtype) ? bytes : std::min(bytes, 2 * max_zarr_chunk_bytes);
}

void append(ScratchBytes& bytes, const ScratchBytes& more) {
  const auto size = bytes.size();
  bytes.resize(size + more.size());
  std::ranges::copy(more.bytes(), bytes.data() + size);
}

std::optional<ScratchBytes> encode_box(const ZarrArray& array, const ZarrCodecs& codecs, const Box& box,
                                       const HostBox& values) {
  if (!codecs.sharding) return encode_chunk(codecs, array.dtype, box, values, array.fill_item(), array.has_fill_value);

  const auto& sharding = *codecs.sharding;
  const auto given = intersection(box, values.box);
  const auto index_bytes = ShardIndex::stored_bytes(codecs, box.shape);
  const std::size_t first_offset = sharding.is_index_at_start ? index_bytes : 0;
  ShardIndex index(codecs, box.shape);
  // Pages that are never written cost nothing, and this much room seldom has to grow.
  ScratchBytes shard(product(given.shape) * item_bytes(array.dtype) / 16 * 17 + index_bytes);
  shard.resize(first_offset);
  for_each_cell_index(given, sharding.chunk, [&](const Dims& chunk) {
    const auto encoded = encode_box(array, sharding.codecs, box_of_cell(chunk, sharding.chunk), values);
    if (!encoded) return;
    index.set(chunk, {std::ssize(shard), std::ssize(*encoded)});
    append(shard, *encoded);
  });
  if (shard.size() == first_offset) return {};
  if (sharding.is_index_at_start) {
    std::ranges::copy(index.encode().bytes(), shard.data());
  } else {
    append(shard, index.encode());
  }
  return encode_bytes(codecs.byte_codecs, CodedBytes::owning(std::move(shard)));
}

}  // namespace

std::optional<ScratchBytes> encode_cell(const ZarrArray& array, const Box& cell, const HostBox& values) {
  return encode_box(array, array.codecs, cell, values);
}

void decode_cell(const ZarrArray& array, const Box& cell, std::span<const std::byte> stored, const Box& part,
                 const HostBox& into) {
  decode_box(array, array.codecs, cell, stored, part, into);
}

std::int64_t max_cell_bytes(const ZarrArray& array) { return max_box_bytes(array.codecs, array.cell, array.dtype); }

void decode_box(const ZarrArray& array, const ZarrCodecs& codecs, const Box& box, std::span<const std::byte> stored,
                const Box& part, const HostBox& into) {
  if (!codecs.sharding) {
    decode_chunk(codecs, array.dtype, box, stored, part, into);
    return;
  }
  const auto& sharding = *codecs.sharding;
  const auto shard =
      decode_bytes(codecs.byte_codecs, stored, max_plain_bytes(codecs, box.shape, array.dtype) + slack_bytes);
  const ShardIndex index(codecs, box.shape, shard.bytes, std::ssize(shard.bytes));
  for_each_cell_index(part, sharding.chunk, [&](const Dims& chunk) {
    const auto inner = box_of_cell(chunk, sharding.chunk);
    const auto wanted = intersection(inner, part);
    try {
      if (const auto range = index.find(chunk)) {
        decode_box(array, sharding.codecs, inner, shard.bytes.subspan(range->offset, range->size_bytes), wanted, into);
      } else {
        fill_part(into, wanted, array.fill_item());
      }
    } catch (const Error&) {
      rethrow_for_inner_chunk(box.shape, sharding.chunk, chunk);
    }
  });
}

std::int64_t max_box_bytes(const ZarrCodecs& codecs, const Dims& shape, DType dtype) {
  return max_encoded_bytes(codecs.byte_codecs, max_plain_bytes(codecs, shape, dtype)) + slack_bytes;
}

}  // namespace shoal
