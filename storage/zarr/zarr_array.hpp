// The metadata of one Zarr array, of either format.
#pragma once

#include "core/ir/box.hpp"
#include "core/ir/dtype_table.hpp"

#include <nlohmann/json_fwd.hpp>

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace shoal {

// Of a chunk after decoding. A shard may be larger, unless a codec covers the whole of it.
inline constexpr std::int64_t max_zarr_chunk_bytes = std::int64_t{4} << 30;
inline constexpr std::int64_t max_chunks_in_shard = std::int64_t{1} << 22;
inline constexpr std::size_t max_zarr_codecs = 16;  // in one list
inline constexpr int max_shard_depth = 4;

// A codec from bytes to bytes.
struct ByteCodec {
  enum class Kind { zstd, blosc, gzip, zlib, crc32c, shuffle };

  Kind kind = Kind::zstd;
  int level = 0;
  bool has_checksum = false;       // zstd
  bool is_at_start = false;        // crc32c
  std::string compressor = "lz4";  // blosc
  int shuffle = 1;                 // blosc: 0 for none, 1 of bytes, 2 of bits
  std::int64_t block_bytes = 0;    // blosc, which chooses if this is zero
  std::int64_t item_bytes = 1;     // blosc and shuffle
};

struct Sharding;

// How a box of values becomes bytes. Shapes and orders are in the axes of the array at every depth, although the JSON
// of format 3 gives them in the axes that the transposes before have left.
struct ZarrCodecs {
  // The axes from the slowest to the fastest, of the elements or of a shard's index. Empty means row-major.
  Dims order{};
  bool is_big_endian = false;
  std::shared_ptr<const Sharding> sharding{};
  // In the order of writing. In format 2 the last is the "compressor", and the others are "filters".
  std::vector<ByteCodec> byte_codecs{};

  // Whether it is a shard whose chunks can be fetched one by one.
  bool is_read_in_ranges() const { return sharding && byte_codecs.empty(); }
};

struct Sharding {
  Dims chunk{};
  ZarrCodecs codecs{};
  // The index is an array of uint64 of its own, with a last axis of 2.
  ZarrCodecs index_codecs{.byte_codecs = {{.kind = ByteCodec::Kind::crc32c}}};
  bool is_index_at_start = false;
};

struct ZarrArray {
  int format = 3;
  Dims shape{};
  // The shape that one object holds, which is a shard or else a chunk.
  Dims cell{};
  DType dtype = DType::float64;
  // One element, in the machine's byte order.
  std::array<std::byte, max_item_bytes> fill{};
  // Format 2 may have none. Absent chunks then read as zeros, and every chunk is stored.
  bool has_fill_value = true;
  ZarrCodecs codecs{};
  // Whether keys start with "c", which only format 3 allows.
  bool has_key_prefix = true;
  char key_separator = '/';
  // None, or one for each axis, which is empty if that axis has no name.
  std::vector<std::string> dimension_names{};
  // A JSON object, without _ARRAY_DIMENSIONS in format 2.
  std::string attributes = "{}";

  std::span<const std::byte> fill_item() const { return std::span(fill).first(itemsize(dtype)); }
  // The shape of what is fetched in one go. Of nested shards, only the outermost is read in ranges.
  Dims stored_chunk() const;
  // The box of the object at this index of the grid. It may reach past the array's end.
  Box cell_at(const Dims& index) const;
  std::string key_at(const Dims& index) const;
};

// These two take zarr.json, or .zarray and .zattrs. They throw Errc::invalid_argument with the cause, to which the
// caller adds the file.
ZarrArray parse_zarr_array(std::string_view metadata, std::string_view attributes = "{}");
ZarrArray zarr_array_from(const nlohmann::json& metadata, const nlohmann::json& attributes);

// The text of zarr.json or .zarray. It throws for what the format cannot express. Parsing the text checks the rest.
std::string format_zarr_array(const ZarrArray& array);
// The text of .zattrs.
std::string format_zarr_attributes(const ZarrArray& array);

}  // namespace shoal
