// What libshoal knows of a Parquet file, and the functions of the Arrow plugin that read and write the format.
#pragma once

#include "storage/tables/arrow_export.hpp"
#include "storage/tables/arrow_fields.hpp"
#include "storage/tables/partition_task.hpp"
#include "storage/tables/string_numbering.hpp"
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
  std::int64_t int96_tick_ns = 1;
  // Not zero for pandas' RangeIndex, which has no pages. Each row is so much more than the row before.
  std::int64_t range_step = 0;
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
  std::int64_t verifies_checksums = 0;
  std::int64_t range_start = 0;  // the first value of a RangeIndex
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

struct FooterSettings {
  std::set<std::string> columns_to_bound{};
  TimeUnit int96_unit = TimeUnit::ns;
  bool verifies_checksums = false;
};

struct ParquetSettings {
  std::string compression{};
  std::int64_t group_rows = 0;
};

extern "C" {

// `metadata` is the footer without its length and its signature.
void shoal_parse_parquet_footer(std::span<const std::byte> metadata, std::int64_t file_bytes,
                                const FooterSettings& settings, ParquetFooter& footer);

// The target has the rows' own dtype, or one to which that promotes. Returns false if an INT96 has wrapped around.
bool shoal_decode_parquet_values(const ChunkRows& rows, const ChunkBytes& bytes, const ColumnTarget& target);
// Writes the rows' local codes, and returns how many strings those number.
std::int32_t shoal_decode_parquet_codes(const ChunkRows& rows, const ChunkBytes& bytes, std::int32_t* codes);
// Gives those strings to a new numbering. It needs only the chunk's `dictionary_bytes`, if it has such.
void shoal_decode_parquet_strings(const ChunkRows& rows, const ChunkBytes& bytes, StringNumbering& strings);

// Gives `take` the bytes of a whole file.
void shoal_encode_parquet(std::span<const ColumnView> columns, std::int64_t rows, const ParquetSettings& settings,
                          const std::function<void(std::span<const std::byte>)>& take);
}

}  // namespace shoal
