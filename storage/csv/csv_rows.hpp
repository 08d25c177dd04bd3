// Where the rows of CSV text end. Arrow's parser knows no line numbers, and reads on after a stray quote, so it gets
// only rows that have passed through here.
#pragma once

#include "core/base/fail.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace shoal {

inline constexpr std::int64_t max_csv_row_bytes = std::int64_t{64} << 20;
inline constexpr std::int64_t max_csv_columns = 100'000;

enum class LeadingSpace {
  kept_unless_quoted,  // a quote after spaces may or may not open a field, so it is refused
  kept,
  dropped,
};

struct CsvDialect {
  char separator = ',';
  char quote = '"';  // zero if there is none
  LeadingSpace leading_space = LeadingSpace::kept_unless_quoted;
  bool drops_trailing_space = false;

  bool is_space(char c) const { return (c == ' ' || c == '\t') && c != separator; }
};

struct CsvRow {
  std::string_view text;  // without its last line break
  std::int64_t line;      // on which it begins, from 1
};

class RowReader {
 public:
  // Unless `is_last`, more text follows, and the last row here may be incomplete.
  RowReader(std::string_view text, std::int64_t first_line, bool is_last, const CsvDialect& dialect);

  // Nothing after the last whole row. Throws for a quote that is out of place.
  std::optional<CsvRow> next();
  // Of the next row.
  std::size_t offset() const { return offset_; }
  std::int64_t line() const { return line_; }
  // Throws for the incomplete row at which next() has stopped.
  [[noreturn]] void refuse_long_row() const;

 private:
  // Finds one character at ascending positions, and looks at no byte twice.
  struct Finder {
    std::string_view text;
    char wanted;
    std::size_t found = std::min(text.find(wanted), text.size());

    std::size_t from(std::size_t position) {
      if (found < position) found = std::min(text.find(wanted, position), text.size());
      return found;
    }
  };

  bool opens_field(std::size_t quote) const;
  std::optional<std::size_t> end_of_quoted(std::size_t quote);
  std::int64_t line_at(std::size_t position) const;

  std::string_view text_;
  bool is_last_;
  CsvDialect dialect_;
  Finder feeds_, returns_, quotes_;
  std::size_t offset_ = 0;
  std::int64_t line_;
  std::optional<std::size_t> open_quote_;
};

// LF, CRLF and a lone CR each count once.
std::int64_t count_line_breaks(std::string_view text);
// Whether it has only separators and spaces.
bool is_blank_row(std::string_view row, const CsvDialect& dialect);
// The fields of a row of RowReader, with their quotes, and without the spaces that the dialect drops.
void split_row(std::string_view row, const CsvDialect& dialect, std::vector<std::string_view>& fields);
// The same without quotes, and without any spaces around them.
std::vector<std::string> cells_of(std::string_view row, const CsvDialect& dialect);

inline std::string_view without_spaces(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

// For messages: escaped, in quotes, and cut short.
std::string excerpt_of(std::string_view text);

template <class... Args>
[[noreturn]] void refuse_line(std::int64_t line, fmt::format_string<Args...> format, Args&&... args) {
  fail(Errc::invalid_argument, "line {}: {}", line, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace shoal
