// Reads Parquet files. Only the client reads a footer, and a task decodes one column of one partition.
#pragma once

#include "storage/tables/parquet_format.hpp"

namespace shoal {

// Throws for a file that is not Parquet.
ParquetFooter read_parquet_footer(const TableFile& file, const FooterSettings& settings);
Contents inspect_parquet(const TableFile& file);

// One column of one partition.
struct ParquetRows {
  TableFile file{};
  std::string column{};  // for messages
  std::vector<ChunkRows> pieces{};
  // Without pieces, every row has this integer, or this local code. Without either, every row is missing.
  std::optional<std::int64_t> constant{};
};

Words encode(const ParquetRows& rows);
// A DecodePartition, whose arguments are those words.
void decode_parquet_rows(const Routine& routine, std::span<const std::int64_t> arguments, std::int64_t rows,
                         std::span<const ColumnTarget> targets);

// What the local codes of those pieces mean. With `are_ordered`, it throws unless each piece's strings ascend.
LocalStrings read_parquet_strings(const ParquetRows& rows, bool are_ordered);

}  // namespace shoal
