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

}  // namespace shoal
