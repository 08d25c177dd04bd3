// Finds the header of a file, below any title.
#pragma once

#include "storage/csv/csv_batches.hpp"
#include "storage/csv/csv_settings.hpp"

namespace shoal {

struct CsvHeader {
  CsvFormat format{};
  // An empty one is a column without a name. Any fields of a row after these must be empty.
  std::vector<std::string> names{};
  std::string text{};  // empty if the file has no header
  std::int64_t line = 1;
};

// The cutter is at the start of the file, and is left at its first row.
CsvHeader read_header(CsvCutter& cutter, const CsvSettings& settings);

// As in pandas: a second "a" becomes "a.1", and an empty third name "Unnamed: 2".
std::vector<std::string> distinct_names(std::span<const std::string> names);

}  // namespace shoal
