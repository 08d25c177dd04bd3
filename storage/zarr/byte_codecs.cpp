#include "storage/zarr/byte_codecs.hpp"

#include "core/base/fail.hpp"
#include "storage/zarr/compressors.hpp"

#include <algorithm>
#include <cstring>

namespace shoal {
namespace {

using Kind = ByteCodec::Kind;
using ConstBytes = std::span<const std::byte>;

constexpr std::size_t checksum_bytes = 4;
static_assert(std::endian::native == std::endian::little);

ScratchBytes with_checksum(const ByteCodec& codec, CodedBytes plain) {
  const auto checksum = crc32c_of(plain.bytes);
  const auto size = plain.bytes.size();
  auto out = plain.release();
  out.resize(size + checksum_bytes);
  if (codec.is_at_start) std::memmove(out.data() + checksum_bytes, out.data(), size);
  std::memcpy(out.data() + (codec.is_at_start ? 0 : size), &checksum, checksum_bytes);
  return out;
}

ConstBytes without_checksum(const ByteCodec& codec, ConstBytes bytes) {
  if (bytes.size() < checksum_bytes) fail(Errc::io, "it is truncated: {} bytes hold no crc32c checksum", bytes.size());
  const auto rest = bytes.subspan(codec.is_at_start ? checksum_bytes : 0, bytes.size() - checksum_bytes);
  std::uint32_t checksum = 0;
  std::memcpy(&checksum, bytes.data() + (codec.is_at_start ? 0 : rest.size()), checksum_bytes);
  if (checksum != crc32c_of(rest)) fail(Errc::io, "its crc32c checksum does not match, so it is damaged or truncated");
  return rest;
}

// Shuffled bytes are the first byte of every item, then the second of every item, and so on. A size that is known when
// compiling lets the loop be vectorised.
template <bool IsEncoding, class Size>
void move_shuffled(const std::byte* __restrict from, std::byte* __restrict to, std::size_t count, Size item_bytes) {
  for (std::size_t item = 0; item < count; ++item) {
    for (std::size_t byte = 0; byte < item_bytes; ++byte) {
      const auto plain = item * item_bytes + byte;
      const auto shuffled = byte * count + item;
      to[IsEncoding ? shuffled : plain] = from[IsEncoding ? plain : shuffled];
    }
  }
}

template <bool IsEncoding>
std::size_t shuffle(std::size_t item_bytes, ConstBytes bytes, Bytes into) {
  if (bytes.size() > into.size()) {
    fail(Errc::io, "it holds more than the {} bytes that the metadata allows", into.size());
  }
  if (bytes.size() % item_bytes != 0) {
    fail(Errc::io, "its {} bytes are no whole number of the shuffle codec's {}-byte items", bytes.size(), item_bytes);
  }
  const auto move = [&](auto size) { move_shuffled<IsEncoding>(bytes.data(), into.data(), bytes.size() / size, size); };
  if (item_bytes == 2) {
    move(std::integral_constant<std::size_t, 2>());
  } else if (item_bytes == 4) {
    move(std::integral_constant<std::size_t, 4>());
  } else if (item_bytes == 8) {
    move(std::integral_constant<std::size_t, 8>());
  } else {
    move(item_bytes);
  }
  return bytes.size();
}

ScratchBytes encode_one(const ByteCodec& codec, CodedBytes plain) {
  if (codec.kind == Kind::crc32c) return with_checksum(codec, std::move(plain));
  if (codec.kind != Kind::shuffle) return compress(codec, plain.bytes);
  ScratchBytes out(plain.bytes.size());
  shuffle<true>(codec.item_bytes, plain.bytes, out.bytes());
  return out;
}

}  // namespace

ScratchBytes CodedBytes::release() {
  if (bytes.data() == owner.data() && bytes.size() == owner.size()) return std::move(owner);
  ScratchBytes copy(bytes.size());
  std::ranges::copy(bytes, copy.data());
  return copy;
}

std::int64_t max_encoded_bytes(std::span<const ByteCodec> codecs, std::int64_t size_bytes) {
  for (const auto& codec : codecs) {
    if (codec.kind == Kind::crc32c) {
      size_bytes += checksum_bytes;
    } else if (codec.kind != Kind::shuffle) {
      // The worst of the compressors is deflate with its fixed codes, which adds an eighth.
      size_bytes = std::min(size_bytes + size_bytes / 4 + 512, 2 * max_zarr_chunk_bytes);
    }
  }
  return size_bytes;
}

ScratchBytes encode_bytes(std::span<const ByteCodec> codecs, CodedBytes plain) {
  for (const auto& codec : codecs) plain = CodedBytes::owning(encode_one(codec, std::move(plain)));
  return plain.release();
}

CodedBytes decode_bytes(std::span<const ByteCodec> codecs, ConstBytes stored, std::int64_t limit_bytes,
                        std::byte* place) {
  CodedBytes coded{stored};
  for (auto step = codecs.size(); step-- > 0;) {
    const auto& codec = codecs[step];
    if (codec.kind == Kind::crc32c) {
      coded.bytes = without_checksum(codec, coded.bytes);
      continue;
    }
    const std::size_t room = max_encoded_bytes(codecs.first(step), limit_bytes);
    const bool is_in_place = step == 0 && place != nullptr;
    auto owner = is_in_place ? ScratchBytes() : ScratchBytes(room);
    const Bytes into(is_in_place ? place : owner.data(), room);
    const auto size = codec.kind == Kind::shuffle ? shuffle<false>(codec.item_bytes, coded.bytes, into)
                                                  : decompress(codec.kind, coded.bytes, into);
    coded = {into.first(size), std::move(owner)};
  }
  return coded;
}

}  // namespace shoal
