#include "storage/csv/csv_header.hpp"

#include "storage/csv/csv_sample.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace shoal {
namespace {

using Rows = std::span<const SampleRow>;

// Passes over a byte order mark and Excel's line "sep=;", and gives the separator that this names.
std::optional<char> skip_preamble(CsvCutter& cutter) {
  constexpr std::string_view mark = "\ufeff";
  if (cutter.peek(mark.size()).text == mark) cutter.skip(mark.size());
  auto line = cutter.peek(16).text;
  line = line.substr(0, line.find_first_of("\r\n"));
  if (line.size() == 7 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, 5);
  if (line.size() < 5 || !equals_in_any_case(line.substr(0, 4), "sep=")) return {};
  const char separator = line[4];
  if (line.find_first_not_of(separator, 4) != std::string_view::npos) return {};
  cutter.skip_lines(1);
  return separator;
}

bool is_numeric(std::string_view cell) { return is_number(kind_of_text(cell)); }

// Dates and times too.
bool looks_like_value(std::string_view cell) {
  return kind_of_text(cell) != FieldKind::word ||
         (is_digit(cell.empty() ? ' ' : cell[0]) && cell.find_first_not_of("0123456789-+/.: TZ") == cell.npos);
}

// Whether most of its cells that are not empty pass the test.
bool is_column_of(Rows rows, std::size_t column, bool (*test)(std::string_view)) {
  std::int64_t lead = 0;
  for (const auto& row : rows) {
    if (column < row.extent && !row.cells[column].empty()) lead += test(row.cells[column]) ? 1 : -1;
  }
  return lead > 0;
}

// Whether the first row has only words, and stands above a column of values.
bool is_evident_header(Rows rows) {
  const auto& cells = rows.front().cells;
  if (std::ranges::any_of(cells, looks_like_value)) return false;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (!cells[column].empty() && is_column_of(rows.subspan(1), column, looks_like_value)) return true;
  }
  return false;
}

// Whether every column of numbers has a number in the first row too. Names that count from 0, and years, are usual.
bool is_evident_data(Rows rows) {
  const auto& cells = rows.front().cells;
  std::vector<double> numbers;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (is_numeric(cells[column])) {
      numbers.push_back(double_of(cells[column], '.').value_or(-1));
    } else if (!cells[column].empty() && is_column_of(rows.subspan(1), column, is_numeric)) {
      return false;
    }
  }
  if (numbers.empty()) return false;
  const auto is_year = [](double number) {
    return number >= 1800 && number <= 2200 && number == static_cast<int>(number);
  };
  const bool are_years = numbers.size() > 1 && std::ranges::all_of(numbers, is_year);
  double count = 0;
  const bool is_count = std::ranges::all_of(numbers, [&](double number) { return number == count++; });
  const bool has_words =
      std::ranges::any_of(cells, [](const auto& cell) { return !cell.empty() && !is_numeric(cell); });
  const bool are_column_numbers = is_count && (!has_words || numbers.size() > 1);
  return !are_years && !are_column_numbers;
}

// Lines such as "Exported on,2024-01-05" are usual above a header. Rows of data must not be passed over with them.
bool holds_table(Rows rows) {
  const auto are_alike = [](auto& a, auto& b) { return a.extent > 2 && a.extent == b.extent; };
  return std::ranges::adjacent_find(rows, are_alike) != rows.end() ||
         std::ranges::any_of(rows, [](auto& row) { return row.extent > 1 && looks_like_value(row.cells[0]); });
}

// A title stops short of the table's last column, whether or not it is padded with separators.
std::size_t find_header(const CsvSample& sample) {
  const Rows rows = sample.rows;
  std::size_t extent = 0;
  for (const auto& row : rows) {
    if (row.cells.size() == sample.width) extent = std::max(extent, row.extent);
  }
  const auto found = std::ranges::find_if(
      rows, [&](const SampleRow& row) { return row.extent >= extent && row.extent <= sample.width; });
  const auto index = static_cast<std::size_t>(found - rows.begin());
  // Rows of another width below a header are for the scan to refuse, each on its own line.
  const auto rows_like_first =
      std::ranges::count(rows, rows[0].cells.size(), [](auto& row) { return row.cells.size(); });
  if (index == 0 || found == rows.end() || (sample.rows_of_width == 1 && rows_like_first > 1)) return 0;
  const auto above = rows.first(index);
  const bool is_after_gap = above.back().end < found->start;
  const bool is_set_apart = is_after_gap && std::ranges::none_of(found->cells, looks_like_value) &&
                            std::ranges::all_of(above, [&](auto& row) { return 2 * row.extent <= extent; });
  const bool may_be_first =
      (index == 1 || rows[0].cells.size() == sample.width) && 2 * rows[0].extent > extent && is_evident_header(rows);
  const bool may_be_found = is_set_apart || is_evident_header(rows.subspan(index));
  if (may_be_found && (is_after_gap || !may_be_first) && !holds_table(above)) return index;
  if (may_be_first && !may_be_found) return 0;
  refuse_line(found->row.line,
              "{} has {} columns, and {} on line {} has {}, so it is unclear which is the header. Set skiprows={} if "
              "it is line {}, or skiprows={} if it is line {}. If {:?} is not the separator, set sep",
              excerpt_of(found->row.text), found->extent, excerpt_of(rows[0].row.text), rows[0].row.line,
              rows[0].extent, found->row.line - 1, found->row.line, rows[0].row.line - 1, rows[0].row.line,
              sample.dialect.separator);
}

// One column, whose every row has the same number of words, and a number among them.
bool is_spaced_table(Rows rows) {
  const CsvDialect by_spaces{' ', 0, LeadingSpace::dropped};
  const auto words = cells_of(rows[0].cells[0], by_spaces).size();
  return words > 1 && rows.size() > 1 && std::ranges::all_of(rows.subspan(1), [&](const SampleRow& row) {
           const auto cells = cells_of(row.cells[0], by_spaces);
           return cells.size() == words && std::ranges::any_of(cells, is_numeric);
         });
}

// Spaces are padding if the first row has one after every separator.
CsvDialect dialect_of(const SampleRow& first, CsvDialect dialect, const CsvSettings& settings) {
  if (settings.drops_leading_space) return dialect;
  std::vector<std::string_view> fields;
  split_row(first.row.text, dialect, fields);
  const auto is_after_space = [&](std::string_view field) {
    return field.empty() || dialect.is_space(field.data()[-1]);
  };
  const auto is_before_space = [&](std::string_view field) { return field.empty() || dialect.is_space(field.back()); };
  const auto named = std::span(fields).first(first.extent);
  const bool is_padded = named.size() > 1 && std::ranges::all_of(named.subspan(1), is_after_space);
  dialect.leading_space = is_padded ? LeadingSpace::dropped : LeadingSpace::kept_unless_quoted;
  dialect.drops_trailing_space = is_padded && std::ranges::any_of(named.first(named.size() - 1), is_before_space);
  return dialect;
}

std::vector<std::string> names_of(const SampleRow& first, const CsvSettings& settings, std::size_t width) {
  if (settings.names.empty()) {
    auto names = first.cells;
    names.resize(width);
    for (std::size_t i = 0; i < width && !settings.has_header; ++i) names[i] = std::to_string(i);
    return names;
  }
  if (settings.names.size() < first.extent || (settings.names.size() > width && !settings.is_ragged)) {
    refuse_line(first.row.line, "{} has {} fields, and `names` has {}; set names, sep or skiprows",
                excerpt_of(first.row.text), first.cells.size(), settings.names.size());
  }
  return settings.names;
}

}  // namespace

CsvHeader read_header(CsvCutter& cutter, const CsvSettings& settings) {
  const auto declared = skip_preamble(cutter);
  const auto separator = settings.separator ? settings.separator : declared;
  cutter.skip_lines(settings.lines_above.value_or(0) - (cutter.line() - 1));
  const auto sample = sample_of(cutter, separator, settings);
  CsvHeader header{{sample.dialect, cutter.text().encoding(), std::ssize(settings.names), settings.is_ragged,
                    settings.skips_blank_rows == false},
                   settings.names};
  Rows rows = sample.rows;
  if (rows.empty()) {
    if (sample.failure) std::rethrow_exception(sample.failure);
    if (!settings.has_header && !settings.names.empty()) return header;
    refuse_line(cutter.line(), "the file has no rows{}, not even a header",
                settings.lines_above || settings.lines_below ? " beside those of skiprows and skipfooter" : "");
  }
  for (const auto& row : rows) {
    require_text(row.row.text, row.row.line);
    if (std::ssize(row.cells) <= max_csv_columns) continue;
    refuse_line(row.row.line, "the row has more than the limit of {} columns", max_csv_columns);
  }
  const bool is_searched = settings.has_header && !settings.lines_above;
  if (is_searched && sample.width > 1 && !settings.is_ragged) rows = rows.subspan(find_header(sample));
  const auto& first = rows.front();
  if (!separator && first.cells.size() == 1 && is_spaced_table(rows)) {
    refuse_line(first.row.line, "{} may be one column or several; set sep=' ' for several, or sep=',' for one",
                excerpt_of(first.row.text));
  }
  if (is_searched && settings.names.empty() && is_evident_data(rows)) {
    refuse_line(first.row.line,
                "{} looks like data, not like a header. Set header=None (false in C++) if it is data, or skiprows={} "
                "if it is the header",
                excerpt_of(first.row.text), first.row.line - 1);
  }
  // The header may have a separator at its end that the rows lack, or the other way round.
  auto width = first.cells.size();
  if (settings.has_header && rows.size() > 1 && !settings.is_ragged) {
    if (std::max(first.extent, rows[1].extent) <= std::min(width, rows[1].cells.size())) width = rows[1].cells.size();
  }
  header.names = names_of(first, settings, std::min(width, first.cells.size()));
  header.format.width = static_cast<std::int64_t>(std::max(width, header.names.size()));
  header.format.dialect = dialect_of(first, sample.dialect, settings);
  header.line = first.row.line;
  if (settings.has_header) {
    header.text = first.row.text;
    cutter.skip(first.end);
  }
  return header;
}

std::vector<std::string> distinct_names(std::span<const std::string> names) {
  std::set<std::string> taken(names.begin(), names.end());
  std::map<std::string, std::int64_t> repeats;
  std::vector<std::string> distinct;
  distinct.reserve(names.size());
  for (const auto& given : names) {
    const auto stem = given.empty() ? fmt::format("Unnamed: {}", distinct.size()) : given;
    auto name = stem;
    auto& count = repeats[given.empty() ? stem + '\0' : stem];
    if (count++ > 0 || (given.empty() && !taken.insert(name).second)) {
      for (count = std::max<std::int64_t>(count - 1, 1); !taken.insert(name).second; ++count) {
        name = fmt::format("{}.{}", stem, count);
      }
    }
    distinct.push_back(std::move(name));
  }
  return distinct;
}

}  // namespace shoal
