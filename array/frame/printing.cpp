// A HostFrame prints as a table, as pandas shows one.
#include "array/api/number_format.hpp"
#include "array/frame/column_parts.hpp"
#include "array/frame/time_text.hpp"
#include "core/ir/dtype_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

namespace shoal {
namespace {

// Past so many rows, only those at each end are shown.
constexpr std::int64_t max_rows = 60;
constexpr std::int64_t edge_rows = 5;
constexpr std::size_t max_text_width = 50;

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
std::vector<std::string> number_cells(const HostArray& column, std::span<const std::int64_t> rows) {
  auto cells = rows.empty() ? std::vector<std::string>() : format_elements(column, rows);
  for (auto& cell : cells) {
    if (cell.find('.') != std::string::npos)
      std::replace(cell.begin() + static_cast<std::ptrdiff_t>(cell.find('.')), cell.end(), ' ', '0');
    if (cell.ends_with('.')) cell += '0';
  }
  return cells;
}

// A name cannot break the table, or steer the terminal.
std::string shown_name(const std::string& name) {
  const auto escaped = fmt::format("{:?}", name);
  return escaped.size() == name.size() + 2 ? name : escaped;
}

// Escaped like a name, but without quotes, and cut if it is long.
std::string shown_text(std::string_view text) {
  const auto quoted = fmt::format("{:?}", text.substr(0, 4 * (max_text_width + 1)));
  std::string escaped;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    const bool is_escape = quoted[i] == '\\';
    if (is_escape) ++i;
    if (is_escape && quoted[i] != '"' && quoted[i] != '\\') escaped += '\\';
    escaped += quoted[i];
  }
  const bool is_whole = fmt::format("{:.{}}", escaped, max_text_width) == escaped;
  return is_whole ? escaped : fmt::format("{:.{}}...", escaped, max_text_width - 3);
}

// For rows that are not missing.
std::vector<std::string> value_cells(const HostColumnParts& parts, std::span<const std::int64_t> rows,
                                     bool has_missing) {
  if (parts.type.kind == ColumnKind::timestamp) {
    std::vector<std::int64_t> ticks(rows.size());
    std::ranges::transform(rows, ticks.begin(), [&](auto row) { return parts.values.values<std::int64_t>()[row]; });
    return format_times(ticks, parts.type);
  }
  if (parts.type.kind == ColumnKind::string) {
    std::vector<std::string> cells(rows.size());
    std::ranges::transform(rows, cells.begin(), [&](auto row) {
      return shown_text(parts.dictionary.get()[parts.values.values<std::int32_t>()[row]]);
    });
    return cells;
  }
  auto cells = number_cells(parts.values, rows);
  const auto missing = parts.type.missing;
  if (is_integer(parts.type.dtype) && (missing == MissingAs::nan || (missing == MissingAs::unknown && has_missing))) {
    for (auto& cell : cells) cell += ".0";
  }
  return cells;
}

std::vector<std::string> cells_of(const HostColumn& column, std::span<const std::int64_t> rows) {
  const auto& parts = parts_of(column);
  const auto isna = column.isna();
  const auto is_missing = isna.values<bool>();
  std::vector<std::int64_t> present;
  std::ranges::copy_if(rows, std::back_inserter(present), [&](auto row) { return !is_missing[row]; });
  auto cells = value_cells(parts, present, std::ranges::find(is_missing, true) != is_missing.end());
  const auto* word = parts.type.kind == ColumnKind::timestamp ? "NaT"
                     : parts.type.missing == MissingAs::na    ? "<NA>"
                                                              : "NaN";
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (is_missing[rows[i]]) cells.insert(cells.begin() + static_cast<std::ptrdiff_t>(i), word);
  }
  return cells;
}

}  // namespace

std::string to_string(const HostFrame& frame) {
  const auto names = frame.columns();
  const auto rows = frame.size();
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
  for (const auto& name : names) add(shown_name(name), cells_of(frame.column(name), shown), false);

  std::string text;
  for (const auto& line : lines) text += (text.empty() ? "" : "\n") + line.substr(0, line.find_last_not_of(' ') + 1);
  if (is_cut || rows == 0) text += fmt::format("\n\n[{} rows x {} columns]", rows, names.size());
  return text;
}

std::ostream& operator<<(std::ostream& out, const HostFrame& frame) { return out << to_string(frame); }

}  // namespace shoal
