#include "storage/csv/csv_rows.hpp"

#include <algorithm>

namespace shoal {
namespace {

constexpr std::string_view quote_advice = "if quotes are plain text in this file, set quotechar=None ('\\0' in C++)";

}  // namespace

RowReader::RowReader(std::string_view text, std::int64_t first_line, bool is_last, const CsvDialect& dialect)
    : text_(text),
      is_last_(is_last),
      dialect_(dialect),
      feeds_{text, '\n'},
      returns_{text, '\r'},
      quotes_(dialect.quote == 0 ? Finder{text, 0, text.size()} : Finder{text, dialect.quote}),
      line_(first_line) {}

std::optional<CsvRow> RowReader::next() {
  if (offset_ == text_.size()) return {};
  auto end = std::min(feeds_.from(offset_), returns_.from(offset_));
  const auto first_break = end;
  for (auto position = offset_; quotes_.from(position) < end;) {
    const auto quote = quotes_.found;
    position = quote + 1;
    if (!opens_field(quote)) continue;
    const auto after = end_of_quoted(quote);
    if (!after) return {};
    position = *after;
    end = std::min(feeds_.from(position), returns_.from(position));
  }
  const auto rest = text_.substr(end);
  if (!is_last_ && (rest.empty() || rest == "\r")) return {};
  const CsvRow row{text_.substr(offset_, end - offset_), line_};
  line_ += 1 + (end == first_break ? 0 : count_line_breaks(row.text));
  offset_ = std::min(end + (rest.starts_with("\r\n") ? 2 : 1), text_.size());
  return row;
}

bool RowReader::opens_field(std::size_t quote) const {
  auto start = quote;
  while (start > offset_ && dialect_.is_space(text_[start - 1])) --start;
  if (start > offset_ && text_[start - 1] != dialect_.separator) return false;
  if (start == quote || dialect_.leading_space == LeadingSpace::dropped) return true;
  if (dialect_.leading_space == LeadingSpace::kept) return false;
  refuse_line(line_at(quote),
              "a space comes before the quote of {}; set skipinitialspace=True if that is a quoted field, or "
              "skipinitialspace=False if the space and the quote are text",
              excerpt_of(text_.substr(start)));
}

std::optional<std::size_t> RowReader::end_of_quoted(std::size_t quote) {
  auto closing = quotes_.from(quote + 1);
  while (closing + 1 < text_.size() && text_[closing + 1] == dialect_.quote) closing = quotes_.from(closing + 2);
  if (closing == text_.size()) {
    if (is_last_) {
      refuse_line(line_at(quote), "the quote that opens {} is never closed; {}", excerpt_of(text_.substr(quote)),
                  quote_advice);
    }
    open_quote_ = quote;
    return {};
  }
  auto after = closing + 1;
  while (after < text_.size() && dialect_.is_space(text_[after])) ++after;
  if (after < text_.size() && text_[after] != dialect_.separator && text_[after] != '\n' && text_[after] != '\r') {
    refuse_line(line_at(quote),
                "the quote that opens {} is closed on line {} in the middle of a field. A quote inside quotes must be "
                "doubled. If {:?} is not the separator, set sep; {}",
                excerpt_of(text_.substr(quote)), line_at(closing), dialect_.separator, quote_advice);
  }
  return after;
}

std::int64_t RowReader::line_at(std::size_t position) const {
  return line_ + count_line_breaks(text_.substr(offset_, position - offset_));
}

void RowReader::refuse_long_row() const {
  if (open_quote_) {
    refuse_line(line_at(*open_quote_), "the quote that opens {} is not closed within the limit of {} MiB a row; {}",
                excerpt_of(text_.substr(*open_quote_)), max_csv_row_bytes >> 20, quote_advice);
  }
  refuse_line(line_, "the row is longer than the limit of {} MiB", max_csv_row_bytes >> 20);
}

std::int64_t count_line_breaks(std::string_view text) {
  std::int64_t count = text.ends_with('\n') || text.ends_with('\r') ? 1 : 0;
  // Short runs have a count of one byte, which vectorises well.
  for (std::size_t start = 0; start + 1 < text.size(); start += 224) {
    const auto* at = text.data() + start;
    std::uint8_t in_run = 0;
    for (std::size_t i = 0, end = std::min<std::size_t>(224, text.size() - 1 - start); i < end; ++i) {
      in_run += static_cast<std::uint8_t>((at[i] == '\n') | ((at[i] == '\r') & (at[i + 1] != '\n')));
    }
    count += in_run;
  }
  return count;
}

bool is_blank_row(std::string_view row, const CsvDialect& dialect) {
  return std::ranges::all_of(row, [&](char c) { return c == dialect.separator || dialect.is_space(c); });
}

void split_row(std::string_view row, const CsvDialect& dialect, std::vector<std::string_view>& fields) {
  fields.clear();
  for (std::size_t start = 0; start <= row.size();) {
    if (dialect.leading_space == LeadingSpace::dropped) {
      while (start < row.size() && (row[start] == ' ' || dialect.is_space(row[start]))) ++start;
    }
    auto end = start;
    if (dialect.quote != 0 && row.substr(start).starts_with(dialect.quote)) {
      while (end < row.size() && row[end] == dialect.quote) {
        end = std::min(row.find(dialect.quote, end + 1), row.size() - 1) + 1;
      }
    }
    end = std::min(row.find(dialect.separator, end), row.size());
    auto field = row.substr(start, end - start);
    while (dialect.drops_trailing_space && !field.empty() && dialect.is_space(field.back())) field.remove_suffix(1);
    fields.push_back(field);
    if (std::ssize(fields) > 2 * max_csv_columns) return;  // enough for every caller to refuse it
    start = end + 1;
  }
}

std::vector<std::string> cells_of(std::string_view row, const CsvDialect& dialect) {
  std::vector<std::string_view> fields;
  split_row(row, dialect, fields);
  std::vector<std::string> cells;
  cells.reserve(fields.size());
  for (const auto field : fields) {
    const bool is_quoted = dialect.quote != 0 && field.starts_with(dialect.quote);
    std::string cell;
    for (std::size_t i = is_quoted ? 1 : 0; i < field.size(); ++i) {
      if (is_quoted && field[i] == dialect.quote) ++i;
      if (i < field.size()) cell += field[i];
    }
    cells.emplace_back(without_spaces(cell));
  }
  return cells;
}

std::string excerpt_of(std::string_view text) {
  auto end = std::min({text.size(), text.find_first_of("\r\n"), std::size_t{60}});
  while (end > 0 && end < text.size() && (text[end] & 0xc0) == 0x80) --end;
  const bool is_cut = end < text.size() && text[end] != '\r' && text[end] != '\n';
  return fmt::format("{:?}{}", text.substr(0, end), is_cut ? "..." : "");
}

}  // namespace shoal
