// Runs a list of codecs from bytes to bytes.
#pragma once

#include "storage/base/scratch_bytes.hpp"
#include "storage/zarr/zarr_array.hpp"

namespace shoal {

// What a codec hands to the next. The bytes lie in `owner` if that is not empty, and are borrowed otherwise.
struct CodedBytes {
  std::span<const std::byte> bytes{};
  ScratchBytes owner{};

  static CodedBytes owning(ScratchBytes owner) { return {owner.bytes(), std::move(owner)}; }
  // Copies the bytes only if they are not the whole of `owner`.
  ScratchBytes release();
};

// The most that the codecs make of so many bytes. It is exact if none of them compresses.
std::int64_t max_encoded_bytes(std::span<const ByteCodec> codecs, std::int64_t size_bytes);

ScratchBytes encode_bytes(std::span<const ByteCodec> codecs, CodedBytes plain);

// No codec writes more than it needs to for a result of `limit_bytes`. If `place` is not null it has that size, and the
// result is put there when that saves a copy.
CodedBytes decode_bytes(std::span<const ByteCodec> codecs, std::span<const std::byte> stored, std::int64_t limit_bytes,
                        std::byte* place = nullptr);

}  // namespace shoal
