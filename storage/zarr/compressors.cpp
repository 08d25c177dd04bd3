#include "storage/zarr/compressors.hpp"

#include "core/base/fail.hpp"
#include "core/os/shared_library.hpp"

#include <blosc.h>
#include <crc32c/crc32c.h>
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

namespace shoal {
namespace {

using Kind = ByteCodec::Kind;
using ConstBytes = std::span<const std::byte>;

// Looks a function up once, however many chunks call it.
#define SHOAL_FIND(library, function)                                                      \
  [] {                                                                                     \
    static auto* const found = SharedLibrary(library).find<decltype(function)>(#function); \
    return found;                                                                          \
  }()
#define SHOAL_ZSTD(function) SHOAL_FIND("libzstd.so.1", function)
#define SHOAL_BLOSC(function) SHOAL_FIND("libblosc.so.1", function)
#define SHOAL_DEFLATE(function) SHOAL_FIND("libdeflate.so.0", function)

template <class Context, class Result>
std::unique_ptr<Context, Result (*)(Context*)> owned(Context* context, Result (*release)(Context*)) {
  if (context == nullptr) fail(Errc::out_of_memory, "there is no memory for a codec's context");
  return {context, release};
}

[[noreturn]] void refuse_excess(std::string_view codec, Bytes into) {
  fail(Errc::io, "its {} data holds more than the {} bytes that the metadata allows", codec, into.size());
}

ScratchBytes compress_zstd(const ByteCodec& codec, ConstBytes bytes) {
  thread_local const auto context = owned(SHOAL_ZSTD(ZSTD_createCCtx)(), SHOAL_ZSTD(ZSTD_freeCCtx));
  const auto checked = [](std::size_t result) {
    if (SHOAL_ZSTD(ZSTD_isError)(result) != 0) fail(Errc::io, "zstd failed: {}", SHOAL_ZSTD(ZSTD_getErrorName)(result));
    return result;
  };
  const auto set = SHOAL_ZSTD(ZSTD_CCtx_setParameter);
  checked(SHOAL_ZSTD(ZSTD_CCtx_reset)(context.get(), ZSTD_reset_session_only));
  checked(set(context.get(), ZSTD_c_compressionLevel, codec.level));
  checked(set(context.get(), ZSTD_c_checksumFlag, codec.has_checksum ? 1 : 0));
  ScratchBytes out(SHOAL_ZSTD(ZSTD_compressBound)(bytes.size()));
  out.resize(checked(SHOAL_ZSTD(ZSTD_compress2)(context.get(), out.data(), out.size(), bytes.data(), bytes.size())));
  return out;
}

// The library goes through every frame, and needs no window besides `into`.
std::size_t decompress_zstd(ConstBytes bytes, Bytes into) {
  thread_local const auto context = owned(SHOAL_ZSTD(ZSTD_createDCtx)(), SHOAL_ZSTD(ZSTD_freeDCtx));
  const auto size =
      SHOAL_ZSTD(ZSTD_decompressDCtx)(context.get(), into.data(), into.size(), bytes.data(), bytes.size());
  const auto code = SHOAL_ZSTD(ZSTD_getErrorCode)(size);
  if (code == ZSTD_error_no_error) return size;
  if (code == ZSTD_error_dstSize_tooSmall) refuse_excess("zstd", into);
  if (code == ZSTD_error_checksum_wrong) fail(Errc::io, "its zstd checksum does not match");
  fail(Errc::io, "its zstd data is truncated or damaged: {}", SHOAL_ZSTD(ZSTD_getErrorName)(size));
}

ScratchBytes compress_blosc(const ByteCodec& codec, ConstBytes bytes) {
  if (bytes.size() > BLOSC_MAX_BUFFERSIZE) {
    fail(Errc::invalid_argument, "blosc takes less than 2 GiB, and the chunk has {} bytes", bytes.size());
  }
  ScratchBytes out(bytes.size() + BLOSC_MAX_OVERHEAD);
  const auto size = SHOAL_BLOSC(blosc_compress_ctx)(codec.level, codec.shuffle, codec.item_bytes, bytes.size(),
                                                    bytes.data(), out.data(), out.size(), codec.compressor.c_str(),
                                                    std::min<std::size_t>(codec.block_bytes, bytes.size()), 1);
  if (size <= 0) fail(Errc::io, "blosc failed to compress with {:?}: status {}", codec.compressor, size);
  out.resize(size);
  return out;
}

std::size_t decompress_blosc(ConstBytes bytes, Bytes into) {
  std::size_t size = 0;
  if (SHOAL_BLOSC(blosc_cbuffer_validate)(bytes.data(), bytes.size(), &size) != 0) {
    fail(Errc::io, "its blosc data is truncated or damaged: the header does not fit its {} bytes", bytes.size());
  }
  if (size > into.size()) refuse_excess("blosc", into);
  const auto written = SHOAL_BLOSC(blosc_decompress_ctx)(bytes.data(), into.data(), size, 1);
  if (written < 0 || static_cast<std::size_t>(written) != size) {
    fail(Errc::io, "its blosc data is damaged, or needs a compressor that libblosc lacks: status {}", written);
  }
  return size;
}

ScratchBytes compress_deflate(const ByteCodec& codec, ConstBytes bytes) {
  const auto make = [](int level) {
    // As in zlib, -1 stands for the usual level.
    return owned(SHOAL_DEFLATE(libdeflate_alloc_compressor)(level < 0 ? 6 : level),
                 SHOAL_DEFLATE(libdeflate_free_compressor));
  };
  thread_local auto context = make(codec.level);
  thread_local auto context_level = codec.level;
  if (context_level != codec.level) context = make(codec.level);
  context_level = codec.level;

  // gzip has the longer header.
  ScratchBytes out(SHOAL_DEFLATE(libdeflate_gzip_compress_bound)(context.get(), bytes.size()));
  const auto pack =
      codec.kind == Kind::gzip ? SHOAL_DEFLATE(libdeflate_gzip_compress) : SHOAL_DEFLATE(libdeflate_zlib_compress);
  out.resize(pack(context.get(), bytes.data(), bytes.size(), out.data(), out.size()));
  invariant(out.size() > 0, "libdeflate keeps to its bound");
  return out;
}

std::size_t decompress_deflate(Kind kind, ConstBytes bytes, Bytes into) {
  thread_local const auto context =
      owned(SHOAL_DEFLATE(libdeflate_alloc_decompressor)(), SHOAL_DEFLATE(libdeflate_free_decompressor));
  const auto* name = kind == Kind::gzip ? "gzip" : "zlib";
  const auto unpack =
      kind == Kind::gzip ? SHOAL_DEFLATE(libdeflate_gzip_decompress_ex) : SHOAL_DEFLATE(libdeflate_zlib_decompress_ex);
  auto rest = into;
  // There may be several members, and then zeros.
  do {
    std::size_t taken = 0;
    std::size_t given = 0;
    const auto result = unpack(context.get(), bytes.data(), bytes.size(), rest.data(), rest.size(), &taken, &given);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
      // The library reads zeros past the end of its input, so truncation can look like this too.
      fail(Errc::io, "its {} data is truncated, or holds more than the {} bytes that the metadata allows", name,
           into.size());
    }
    if (result != LIBDEFLATE_SUCCESS) fail(Errc::io, "its {} data is truncated, or fails its checksum", name);
    bytes = bytes.subspan(taken);
    rest = rest.subspan(given);
  } while (std::ranges::any_of(bytes, [](std::byte byte) { return byte != std::byte{0}; }));
  return into.size() - rest.size();
}

}  // namespace

ScratchBytes compress(const ByteCodec& codec, ConstBytes bytes) {
  if (codec.kind == Kind::zstd) return compress_zstd(codec, bytes);
  return codec.kind == Kind::blosc ? compress_blosc(codec, bytes) : compress_deflate(codec, bytes);
}

std::size_t decompress(Kind kind, ConstBytes bytes, Bytes into) {
  if (bytes.empty()) fail(Errc::io, "it is truncated to nothing");
  if (kind == Kind::zstd) return decompress_zstd(bytes, into);
  return kind == Kind::blosc ? decompress_blosc(bytes, into) : decompress_deflate(kind, bytes, into);
}

std::uint32_t crc32c_of(ConstBytes bytes) {
  return SHOAL_FIND("libcrc32c.so.1", crc32c_value)(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

}  // namespace shoal
