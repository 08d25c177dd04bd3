#include "storage/zarr/chunk_codec.hpp"

#include "core/base/fail.hpp"
#include "storage/zarr/axis_order.hpp"
#include "storage/zarr/byte_codecs.hpp"

#include <algorithm>
#include <cstring>

namespace shoal {
namespace {

static_assert(std::endian::native == std::endian::little);

bool is_all(std::span<const std::byte> bytes, std::span<const std::byte> item) {
  return std::memcmp(bytes.data(), item.data(), item.size()) == 0 &&
         std::memcmp(bytes.data(), bytes.data() + item.size(), bytes.size() - item.size()) == 0;
}

}  // namespace

std::optional<ScratchBytes> encode_chunk(const ZarrCodecs& codecs, DType dtype, const Box& chunk, const HostBox& values,
                                         std::span<const std::byte> fill, bool may_omit) {
  const auto given = intersection(chunk, values.box);
  const bool is_whole = given.shape == chunk.shape;
  const bool is_as_stored = is_whole && !codecs.is_big_endian && is_row_major(chunk.shape, codecs.order);

  CodedBytes plain;
  if (const auto run = is_as_stored ? values.run_of(chunk) : std::nullopt) {
    plain.bytes = *run;
  } else {
    plain = CodedBytes::owning(ScratchBytes(product(chunk.shape) * item_bytes(dtype)));
    const HostBox packed{plain.owner.data(), chunk, item_bytes(dtype)};
    if (!is_whole) fill_part(packed, chunk, fill);
    if (product(given.shape) > 0) copy_reordered(values, {}, packed, codecs.order, given);
  }
  if (may_omit && is_all(plain.bytes, fill)) return {};
  if (codecs.is_big_endian) swap_bytes(plain.owner.bytes(), dtype);
  return encode_bytes(codecs.byte_codecs, std::move(plain));
}

void decode_chunk(const ZarrCodecs& codecs, DType dtype, const Box& chunk, std::span<const std::byte> stored,
                  const Box& part, const HostBox& into) {
  const auto size = product(chunk.shape) * item_bytes(dtype);
  const bool is_as_wanted = part.shape == chunk.shape && is_row_major(chunk.shape, codecs.order);
  const auto run = is_as_wanted ? into.run_of(chunk) : std::nullopt;

  auto plain = decode_bytes(codecs.byte_codecs, stored, size, run ? run->data() : nullptr);
  if (std::ssize(plain.bytes) != size) {
    fail(Errc::io, "it is {}: it holds {} bytes of values, and the metadata says {}",
         std::ssize(plain.bytes) < size ? "truncated" : "too long", plain.bytes.size(), size);
  }
  if (run) {
    if (plain.bytes.data() != run->data()) std::ranges::copy(plain.bytes, run->data());
    if (codecs.is_big_endian) swap_bytes(*run, dtype);
    return;
  }
  if (codecs.is_big_endian) {
    plain = CodedBytes::owning(plain.release());
    swap_bytes(plain.owner.bytes(), dtype);
  }
  const HostBox packed{const_cast<std::byte*>(plain.bytes.data()), chunk, item_bytes(dtype)};
  copy_reordered(packed, codecs.order, into, {}, part);
}

}  // namespace shoal
