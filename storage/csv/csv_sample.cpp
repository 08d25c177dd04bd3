#include "storage/csv/csv_sample.hpp"

#include <algorithm>
#include <map>

namespace shoal {
namespace {

constexpr std::size_t min_sample_rows = 8;
constexpr std::size_t max_sample_rows = 256;
constexpr std::size_t max_sample_cells = 1 << 20;

CsvSample sample_with(const CsvCutter::Ahead& ahead, std::int64_t line, const CsvDialect& dialect) {
  CsvSample sample{dialect};
  RowReader reader(ahead.text, line, ahead.is_last, dialect);
  std::map<std::size_t, std::size_t> rows_by_width;
  try {
    for (std::size_t cells = 0; sample.rows.size() < max_sample_rows && cells < max_sample_cells;) {
      const auto start = reader.offset();
      const auto row = reader.next();
      if (!row && start == 0 && std::ssize(ahead.text) >= max_csv_row_bytes) reader.refuse_long_row();
      if (!row) break;
      if (is_blank_row(row->text, dialect)) continue;
      auto& added = sample.rows.emplace_back(SampleRow{*row, start, reader.offset(), cells_of(row->text, dialect), 0});
      const auto width = added.cells.size();
      added.extent = width;
      while (added.extent > 0 && added.cells[added.extent - 1].empty()) --added.extent;
      cells += width;
      if (width > 1 && ++rows_by_width[width] >= sample.rows_of_width) {
        sample.width = width;
        sample.rows_of_width = rows_by_width[width];
      }
    }
  } catch (const Error&) {
    sample.failure = std::current_exception();
  }
  return sample;
}

// A few values of one column may have any character. A separator is in the first row, or in most rows from some row on.
bool is_plausible(const CsvSample& sample) {
  if (sample.rows_of_width == 0) return false;
  const auto first =
      std::ranges::find(sample.rows, sample.width, [](const SampleRow& row) { return row.cells.size(); });
  return sample.rows.front().cells.size() > 1 ||
         (sample.rows_of_width > 1 && std::cmp_greater(2 * sample.rows_of_width, sample.rows.end() - first));
}

const SampleRow* first_of_width(const CsvSample& sample, std::int64_t from_line = 0) {
  const auto found = std::ranges::find_if(
      sample.rows, [&](const SampleRow& row) { return row.row.line >= from_line && row.cells.size() == sample.width; });
  return found == sample.rows.end() ? nullptr : &*found;
}

// The one that gives most rows the same number of fields, or else the first.
CsvSample best_of(std::vector<CsvSample> samples) {
  if (std::ranges::none_of(samples, is_plausible)) return std::move(samples.front());
  std::erase_if(samples, std::not_fn(is_plausible));
  // One that splits every row alike needs no title, however many lines another finds inside its quoted fields.
  const auto score = [](const CsvSample& sample) {
    return std::pair(sample.rows_of_width == sample.rows.size() && sample.rows.size() > 1, sample.rows_of_width);
  };
  std::ranges::stable_sort(samples, std::greater(), score);
  const auto& best = samples.front();
  const auto& first = first_of_width(best)->row;
  for (const auto& other : std::span(samples).subspan(1)) {
    const auto* also = first_of_width(other, first.line);
    const bool splits_first_row = also != nullptr && also->row.line == first.line;
    if (score(other) == score(best) || (splits_first_row && 2 * other.rows_of_width > best.rows_of_width + 1)) {
      refuse_line(first.line, "the separator may be {:?} or {:?}, since both split {} and the rows below; set sep",
                  best.dialect.separator, other.dialect.separator, excerpt_of(first.text));
    }
  }
  return std::move(samples.front());
}

}  // namespace

CsvSample sample_of(CsvCutter& cutter, std::optional<char> separator, const CsvSettings& settings) {
  const auto separators = separator ? std::string(1, *separator) : ",;\t|";
  // Until the header shows what spaces mean, a quote after spaces opens a field, unless spaces are the separator.
  const bool drops_space = settings.drops_leading_space.value_or(separator != ' ');
  for (std::int64_t size_bytes = 1 << 16;; size_bytes = std::min(4 * size_bytes, max_csv_row_bytes)) {
    const auto ahead = cutter.peek(size_bytes);
    std::vector<CsvSample> samples;
    for (const char candidate : separators) {
      if (!samples.empty() && (candidate == settings.quote || ahead.text.find(candidate) == std::string_view::npos)) {
        continue;
      }
      samples.push_back(sample_with(
          ahead, cutter.line(), {candidate, settings.quote, drops_space ? LeadingSpace::dropped : LeadingSpace::kept}));
    }
    const auto is_enough = [](const CsvSample& sample) {
      return sample.failure || sample.rows.size() >= min_sample_rows ||
             (!sample.rows.empty() && std::ssize(sample.rows.back().cells) > max_csv_columns);
    };
    if (ahead.is_last || size_bytes == max_csv_row_bytes || std::ranges::all_of(samples, is_enough)) {
      return best_of(std::move(samples));
    }
  }
}

}  // namespace shoal
