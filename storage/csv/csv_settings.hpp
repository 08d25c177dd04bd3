#pragma once

#include "storage/csv/csv_values.hpp"

#include <map>

namespace shoal {

// The user's options. What is absent is worked out from the file, or refused if the file leaves a doubt.
struct CsvSettings {
  std::optional<char> separator{};
  std::optional<char> decimal{};
  char quote = '"';
  std::optional<std::int64_t> lines_above{};
  std::optional<std::int64_t> lines_below{};
  std::optional<bool> drops_leading_space{};
  std::optional<bool> skips_blank_rows{};
  bool has_header = true;
  bool is_ragged = false;
  std::vector<std::string> names{};
  std::vector<std::string> used{};            // or empty for all
  std::map<std::string, ColumnType> types{};  // that of the empty name is for all other columns
  std::vector<std::string> dates{};
  CsvSpelling spelling{};
  std::string encoding{};
  std::optional<std::int64_t> block_bytes{};
};

}  // namespace shoal
