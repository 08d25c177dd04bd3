// Cuts the text of a file into pieces of whole rows, which threads can then parse apart.
#pragma once

#include "storage/csv/csv_rows.hpp"
#include "storage/csv/csv_text.hpp"

namespace shoal {

struct CsvPiece {
  std::string text;
  std::int64_t first_line = 1;
  std::int64_t text_offset = 0;
};

class CsvCutter {
 public:
  struct Ahead {
    std::string_view text;
    bool is_last;
  };

  // It never gives the last `footer_lines` lines.
  CsvCutter(CsvText text, std::int64_t first_line, std::int64_t footer_lines = 0);

  // The next so many bytes, or all that are left. They last until the next call.
  Ahead peek(std::int64_t size_bytes);
  // Passes over bytes that peek() has given, which do not end between a CR and its LF.
  void skip(std::size_t size_bytes);
  // False if the text ends first.
  bool skip_lines(std::int64_t count);
  // Up to so many bytes, or more for a longer row. Nothing at the end.
  std::optional<CsvPiece> next(std::int64_t size_bytes, const CsvDialect& dialect);

  std::int64_t line() const { return line_; }
  const CsvText& text() const { return text_; }

 private:
  void read_more();
  std::size_t whole_rows(std::int64_t size_bytes, const CsvDialect& dialect, bool only_one);

  CsvText text_;
  std::int64_t line_;
  std::int64_t footer_lines_;
  std::int64_t text_offset_ = 0;
  std::string buffer_;
  std::size_t start_ = 0;  // of what has not been given
  std::size_t end_ = 0;    // of what cannot be the footer
  bool is_at_end_ = false;
};

}  // namespace shoal
