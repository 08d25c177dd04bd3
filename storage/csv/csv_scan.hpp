// The pass over the rows of one file.
#pragma once

#include "storage/csv/csv_header.hpp"
#include "storage/csv/csv_tally.hpp"

namespace shoal {

// The rows of a partition.
struct CsvBlock {
  std::size_t file = 0;
  TextRange range{};
  std::int64_t first_line = 1;
  std::int64_t rows = 0;
};

struct CsvScan {
  const CsvSettings& settings;
  std::span<const ColumnRequest> requests;  // one for each name of the header
  std::int64_t block_bytes;
};

struct ScannedFile {
  std::vector<CsvBlock> blocks{};  // which all have rows
  std::vector<ColumnTally> tallies{};
};

// The cutter is where read_header() has left it. It holds a few pieces for each thread at a time.
ScannedFile scan_rows(const CsvScan& scan, std::size_t file, CsvCutter& cutter, const CsvHeader& header,
                      bool is_parallel);

}  // namespace shoal
