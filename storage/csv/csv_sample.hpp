// The first rows of a file, and the separator that they show.
#pragma once

#include "storage/csv/csv_pieces.hpp"
#include "storage/csv/csv_settings.hpp"

namespace shoal {

struct SampleRow {
  CsvRow row;
  std::size_t start, end;  // in the text ahead of the cutter, with its line break
  std::vector<std::string> cells;
  std::size_t extent;  // the cells up to the last one that is not empty
};

struct CsvSample {
  CsvDialect dialect{};
  std::vector<SampleRow> rows{};  // without the blank ones
  std::size_t width = 1;          // the commonest number of fields above one, if there is such a row
  std::size_t rows_of_width = 0;
  std::exception_ptr failure{};  // of the row after the last
};

// The rows last until the cutter is next used.
CsvSample sample_of(CsvCutter& cutter, std::optional<char> separator, const CsvSettings& settings);

}  // namespace shoal
