// A HostFrame prints as a table, as pandas shows one.
#include "array/api/number_format.hpp"

#include <shoal/data_frame.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

namespace shoal {
namespace {

// Past so many rows, only those at each end are shown.
constexpr std::int64_t max_rows = 60;
constexpr std::int64_t edge_rows = 5;

// Each gets the same width, to which a wide character counts twice.
void append_column(std::vector<std::string>& lines, const std::vector<std::string>& cells, bool is_first) {
  const auto width_of = [](const std::string& cell) {
    constexpr std::size_t room = 1024;
    return room + cell.size() - std::max(fmt::formatted_size("{:{}}", cell, room), cell.size());
  };
  const auto width = width_of(std::ranges::max(cells, {}, width_of));
  for (std::size_t i = 0; i < cells.size(); ++i)
    lines[i] += is_first ? fmt::format("{:<{}}", cells[i], width) : fmt::format("  {:>{}}", cells[i], width);
}

// NumPy's "1." and "2.25" become "1.00" and "2.25".
std::vector<std::string> cells_of(const HostArray& column, std::span<const std::int64_t> rows) {
  auto cells = rows.empty() ? std::vector<std::string>() : format_elements(column, rows);
  for (auto& cell : cells) {
    if (cell.find('.') != std::string::npos)
      std::replace(cell.begin() + static_cast<std::ptrdiff_t>(cell.find('.')), cell.end(), ' ', '0');
  }
  return cells;
}

// A name cannot break the table, or steer the terminal.
std::string shown_name(const std::string& name) {
  const auto escaped = fmt::format("{:?}", name);
  return escaped.size() == name.size() + 2 ? name : escaped;
}

}  // namespace

std::string to_string(const HostFrame& frame) {
  const auto names = frame.columns();
  const auto rows = frame[names[0]].size();
  const bool is_cut = rows > max_rows;
  std::vector<std::int64_t> shown;
  for (std::int64_t row = 0; row < rows; row = is_cut && row + 1 == edge_rows ? rows - edge_rows : row + 1)
    shown.push_back(row);

  std::vector<std::string> lines(1 + shown.size() + (is_cut ? 1 : 0));
  const auto add = [&](const std::string& head, std::vector<std::string> cells, bool is_first) {
    if (is_cut) cells.insert(cells.begin() + edge_rows, "...");
    cells.insert(cells.begin(), head);
    append_column(lines, cells, is_first);
  };
  std::vector<std::string> numbers(shown.size());
  std::ranges::transform(shown, numbers.begin(), [](std::int64_t row) { return std::to_string(row); });
  add("", numbers, true);
  for (const auto& name : names) add(shown_name(name), cells_of(frame[name], shown), false);

  std::string text;
  for (const auto& line : lines) text += (text.empty() ? "" : "\n") + line.substr(0, line.find_last_not_of(' ') + 1);
  if (is_cut || rows == 0) text += fmt::format("\n\n[{} rows x {} columns]", rows, names.size());
  return text;
}

std::ostream& operator<<(std::ostream& out, const HostFrame& frame) { return out << to_string(frame); }

}  // namespace shoal
