// CSV files, after the one pass that finds their blocks and their columns' types.
#pragma once

#include "storage/csv/csv_scan.hpp"

namespace shoal {

struct CsvColumn {
  std::string name{};
  std::size_t field = 0;  // its place in a row
  ColumnType type{};
  bool has_validity = false;
};

struct CsvTable {
  std::vector<TableFile> files{};
  std::vector<CsvFormat> formats{};  // one for each file
  CsvSpelling spelling{};
  std::vector<CsvColumn> columns{};  // those that are used, in the files' order
  std::vector<CsvBlock> blocks{};    // none if there are no rows
};

// Ends with Errc::cancelled if the thread's Supervisor wants it to stop.
CsvTable open_csv(std::vector<TableFile> files, CsvSettings settings);

// The lines above a row, if that is counted as pandas' `header` counts: from 0, after the skipped lines, and without
// the empty ones.
std::int64_t lines_above_row(const TableFile& file, std::string_view encoding, std::int64_t skipped_lines,
                             std::int64_t row);

}  // namespace shoal
