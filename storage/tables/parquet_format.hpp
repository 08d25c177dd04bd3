// What libshoal knows of a Parquet file, and the functions of the Arrow plugin that read and write the format.
#pragma once

#include "storage/tables/arrow_export.hpp"
#include "storage/tables/arrow_fields.hpp"
#include "storage/tables/local_strings.hpp"
#include "storage/tables/partition_task.hpp"
#include "storage/tables/table_file.hpp"

#include <map>
#include <set>

namespace shoal {

// How the values of a flat column are stored.
struct ParquetLeaf {
  std::int64_t physical_type = 0;
  std::int64_t is_optional = 0;
  std::int64_t is_unsigned = 0;
  std::int64_t scale = 1;  // the column's ticks in a stored one
};

// One column of one row group. It tells a task all that it needs of the footer.
struct ColumnChunk {
  ByteRange bytes{};
  std::int64_t rows = 0;
  std::int64_t codec = 0;
  // An old release of Arrow compressed the pages that it marked as not compressed.
  std::int64_t is_always_compressed = 0;
  // If every page refers to the chunk's dictionary, that lies within so many bytes of the start. Otherwise it is zero.
  std::int64_t dictionary_bytes = 0;
  std::int64_t nulls = -1;  // if its statistics say
};

// No value that is not missing lies outside these.
struct ValueBounds {
  Literal least;
  Literal most;
};

struct ParquetColumn {
  ArrowField field{};
  ParquetLeaf leaf{};
  // For each row group, unless its type is unsupported or Arrow's null.
  std::vector<ColumnChunk> chunks{};
  // For each row group, if they were asked for.
  std::vector<std::optional<ValueBounds>> bounds{};
  std::string codec{};  // the name of that of its first chunk
};

struct ParquetFooter {
  std::vector<ParquetColumn> columns{};
  std::vector<std::int64_t> group_rows{};
};

// Some rows of a column chunk.
struct ChunkRows {
  ParquetLeaf leaf{};
  ColumnChunk chunk{};
  std::int64_t skipped = 0;
  std::int64_t count = 0;
};

// The bytes of a column chunk. If they are not at hand, they are read from the file a few at a time.
struct ChunkBytes {
  const TableFile& file;
  std::span<const std::byte> at_hand{};
};

// Strings in the order in which a chunk's local codes number them.
struct ChunkStrings {
  std::string bytes{};
  std::vector<std::size_t> ends{};
};

struct ParquetSettings {
  std::string compression{};
  std::int64_t group_rows = 0;
};

extern "C" {

// `metadata` is the footer without its length and its signature.
void shoal_parse_parquet_footer(std::span<const std::byte> metadata, std::int64_t file_bytes,
                                const std::set<std::string>& columns_to_bound, ParquetFooter& footer);

// The target has the rows' own dtype, or one to which that promotes.
void shoal_decode_parquet_values(const ChunkRows& rows, const ChunkBytes& bytes, const ColumnTarget& target);
// Writes the rows' local codes, and returns how many strings those number.
std::int32_t shoal_decode_parquet_codes(const ChunkRows& rows, const ChunkBytes& bytes, std::int32_t* codes);
// Appends those strings. It needs only the chunk's `dictionary_bytes`, if it has such.
void shoal_decode_parquet_strings(const ChunkRows& rows, const ChunkBytes& bytes, ChunkStrings& strings);

// Gives `take` the bytes of a whole file.
void shoal_encode_parquet(std::span<const ColumnView> columns, std::int64_t rows, const ParquetSettings& settings,
                          const std::function<void(std::span<const std::byte>)>& take);
}

}  // namespace shoal
