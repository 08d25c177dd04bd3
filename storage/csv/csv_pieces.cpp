#include "storage/csv/csv_pieces.hpp"

#include <algorithm>

namespace shoal {
namespace {

std::string_view without_last_lines(std::string_view text, std::int64_t count) {
  for (; count > 0 && !text.empty(); --count) {
    text.remove_suffix(text.ends_with("\r\n") ? 2 : 1);
    text = text.substr(0, text.find_last_of("\r\n") + 1);
  }
  return text;
}

}  // namespace

CsvCutter::CsvCutter(CsvText text, std::int64_t first_line, std::int64_t footer_lines)
    : text_(std::move(text)), line_(first_line), footer_lines_(footer_lines) {}

void CsvCutter::read_more() {
  buffer_.erase(0, std::exchange(start_, 0));
  const auto outcome = text_.append_to(buffer_);
  if (outcome == CsvText::Outcome::invalid) {
    refuse_line(line_ + count_line_breaks(buffer_), "the bytes are not valid in the encoding {:?}; set encoding",
                text_.encoding());
  }
  is_at_end_ = outcome == CsvText::Outcome::end;
  end_ = without_last_lines(buffer_, footer_lines_).size();
  if (std::cmp_greater(buffer_.size() - end_, max_csv_row_bytes)) {
    refuse_line(line_ + count_line_breaks({buffer_.data(), end_}),
                "the {} lines from here, which skipfooter may leave out, are longer than the limit of {} MiB",
                footer_lines_, max_csv_row_bytes >> 20);
  }
}

CsvCutter::Ahead CsvCutter::peek(std::int64_t size_bytes) {
  while (!is_at_end_ && std::cmp_less(end_ - start_, size_bytes)) read_more();
  const auto rest = std::string_view(buffer_).substr(start_, end_ - start_);
  return {rest.substr(0, size_bytes), is_at_end_ && std::cmp_less_equal(rest.size(), size_bytes)};
}

void CsvCutter::skip(std::size_t size_bytes) {
  line_ += count_line_breaks(std::string_view(buffer_).substr(start_, size_bytes));
  start_ += size_bytes;
  text_offset_ += static_cast<std::int64_t>(size_bytes);
}

// Zero only at the end of the text.
std::size_t CsvCutter::whole_rows(std::int64_t size_bytes, const CsvDialect& dialect, bool only_one) {
  for (auto wanted = size_bytes;; wanted = std::min(2 * wanted, max_csv_row_bytes)) {
    const auto [text, is_last] = peek(wanted);
    if (!only_one && (dialect.quote == 0 || text.find(dialect.quote) == std::string_view::npos)) {
      if (is_last) return text.size();
      const auto sure = text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0));
      if (const auto last = sure.find_last_of("\r\n"); last != std::string_view::npos) return last + 1;
    }
    RowReader rows(text, line_, is_last, dialect);
    while (rows.next() && !only_one) {
    }
    if (rows.offset() > 0 || is_last) return rows.offset();
    if (wanted >= max_csv_row_bytes) rows.refuse_long_row();
  }
}

bool CsvCutter::skip_lines(std::int64_t count) {
  for (; count > 0; --count) {
    const auto size_bytes = whole_rows(256, {.quote = 0}, true);
    if (size_bytes == 0) return false;
    skip(size_bytes);
  }
  return true;
}

std::optional<CsvPiece> CsvCutter::next(std::int64_t size_bytes, const CsvDialect& dialect) {
  const auto piece_bytes = whole_rows(size_bytes, dialect, false);
  if (piece_bytes == 0) return {};
  CsvPiece piece{buffer_.substr(start_, piece_bytes), line_, text_offset_};
  skip(piece_bytes);
  return piece;
}

}  // namespace shoal
