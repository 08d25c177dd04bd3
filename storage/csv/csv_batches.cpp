#include "storage/csv/csv_batches.hpp"

#include "storage/tables/arrow_plugin.hpp"

namespace shoal {
namespace {

// Small enough that the passes over its columns find it in the cache.
constexpr std::size_t batch_bytes = 1 << 17;
constexpr std::size_t min_batch_rows = 64;

[[noreturn]] void refuse_width(const CsvRow& row, std::int64_t fields, const CsvFormat& format) {
  const auto advice = fields < format.width
                          ? "Set skipfooter if it is in a footer, skiprows if it is above the header, or "
                            "ragged_rows=True to fill short "
                            "rows with missing values"
                          : "A value with a separator must be in quotes. Set skiprows if the header is below it, "
                            "skipfooter if it is in "
                            "a footer, or ragged_rows=True if its last fields are empty or `names` has names for them";
  refuse_line(row.line, "{} has {}{} field{}, and the table has {}. {}. If {:?} is not the separator, set sep",
              excerpt_of(row.text), fields > max_csv_columns ? "over " : "", std::min(fields, max_csv_columns),
              fields == 1 ? "" : "s", format.width, advice, format.dialect.separator);
}

// Gathers rows as Arrow takes them: each with the same number of fields, and with nothing between them.
class BatchText {
 public:
  explicit BatchText(const CsvFormat& format)
      : format_(format),
        is_rewritten_(format.is_ragged || format.dialect.drops_trailing_space ||
                      format.dialect.leading_space == LeadingSpace::dropped) {}

  bool is_full() const { return text_.size() >= batch_bytes && rows_.size() >= min_batch_rows; }

  void add(const CsvRow& row, bool is_blank) {
    rows_.push_back(row);
    if (is_blank) {
      text_.append(format_.width - 1, format_.dialect.separator);
    } else if (is_rewritten_) {
      rewrite(row);
    } else {
      text_ += row.text;
    }
    text_ += '\n';
  }

  void pass_to(const std::function<void(const CsvBatch&)>& use) {
    if (rows_.empty()) return;
    static const auto split = SHOAL_FROM_ARROW_PLUGIN(shoal_split_csv);
    if (!split(text_, format_.dialect.separator, format_.dialect.quote, static_cast<std::int32_t>(rows_.size()),
               static_cast<std::int32_t>(format_.width), [&](const FieldsOf& fields_of) { use({rows_, fields_of}); })) {
      for (const auto& row : rows_) {
        if (!is_blank_row(row.text, format_.dialect)) rewrite(row);
      }
      refuse_line(rows_.front().line, "Arrow cannot parse the rows from here to line {}", rows_.back().line);
    }
    rows_.clear();
    text_.clear();
  }

 private:
  void rewrite(const CsvRow& row) {
    split_row(row.text, format_.dialect, fields_);
    const auto count = std::ssize(fields_);
    const auto is_empty = [](std::string_view field) { return without_spaces(field).empty(); };
    if (format_.is_ragged && count <= max_csv_columns &&
        std::all_of(fields_.begin() + std::min(count, format_.width), fields_.end(), is_empty)) {
      fields_.resize(format_.width);
    }
    if (std::ssize(fields_) != format_.width) refuse_width(row, count, format_);
    for (const auto field : fields_) (text_ += field) += format_.dialect.separator;
    text_.pop_back();
  }

  const CsvFormat& format_;
  bool is_rewritten_;
  std::vector<CsvRow> rows_;
  std::string text_;
  std::vector<std::string_view> fields_;
};

}  // namespace

void for_each_batch(const CsvPiece& piece, const CsvFormat& format, const std::function<void(const CsvBatch&)>& use,
                    const std::function<void(const CsvRow&)>& on_blank) {
  BatchText batch(format);
  RowReader rows(piece.text, piece.first_line, true, format.dialect);
  while (const auto row = rows.next()) {
    const bool is_blank = is_blank_row(row->text, format.dialect);
    if (is_blank && !format.keeps_blank_rows) {
      if (on_blank) on_blank(*row);
      continue;
    }
    batch.add(*row, is_blank);
    if (batch.is_full()) batch.pass_to(use);
  }
  batch.pass_to(use);
}

void require_text(std::string_view text, std::int64_t first_line) {
  if (const auto nul = text.find('\0'); nul != std::string_view::npos) {
    refuse_line(first_line + count_line_breaks(text.substr(0, nul)),
                "there is a NUL character, which text does not have; if the file is UTF-16, set encoding='utf-16-le'");
  }
  static const auto is_utf8 = SHOAL_FROM_ARROW_PLUGIN(shoal_is_utf8);
  if (is_utf8(text)) return;
  RowReader lines(text, first_line, true, {.quote = 0});
  while (const auto line = lines.next()) {
    if (is_utf8(line->text)) continue;
    refuse_line(line->line, "{} is not valid UTF-8; set encoding, which is 'cp1252' for Excel's Western European CSV",
                excerpt_of(line->text));
  }
}

}  // namespace shoal
