#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

namespace shoal::cli {

using Row = std::vector<std::string>;

// A line for each row, in columns. The rows have one length.
inline std::string aligned(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size() + 2);
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("{:<{}}", row[i], widths[i]);
    text += '\n';
  }
  return text;
}

}  // namespace shoal::cli
