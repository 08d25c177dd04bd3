#include "storage/csv/csv_scan.hpp"

#include "core/os/system.hpp"
#include "storage/tables/parallel_reads.hpp"

#include <mutex>

namespace shoal {
namespace {

constexpr int pieces_per_thread = 4;
constexpr auto total_labels = std::to_array<std::string_view>(
    {"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale", "suma", "Итого", "合计", "合計"});

// What some rows have shown.
struct Findings {
  std::vector<ColumnTally> tallies;
  std::int64_t rows = 0;
  Sighting full_blank_rows{};  // which have as many fields as a row of missing values would
  std::int64_t last_line = 0;
  std::string last_row{};

  void add(const Findings& other) {
    for (std::size_t column = 0; column < tallies.size(); ++column) tallies[column].add(other.tallies[column]);
    rows += other.rows;
    full_blank_rows.add(other.full_blank_rows);
    if (other.last_line > last_line) std::tie(last_line, last_row) = std::tie(other.last_line, other.last_row);
  }
};

Findings findings_in(const CsvPiece& piece, const CsvScan& scan, std::size_t file, const CsvHeader& header) {
  require_text(piece.text, piece.first_line);
  const auto& format = header.format;
  Findings found{std::vector<ColumnTally>(format.width)};
  CsvValues values(scan.settings.spelling);
  const auto use = [&](const CsvBatch& batch) {
    for (const auto& row : batch.rows) {
      if (format.width == 1 || row.text != header.text || header.text.empty() || scan.settings.lines_above) continue;
      refuse_line(row.line, "the header comes again. Remove this line, or set skiprows={} to read it as data",
                  header.line - 1);
    }
    for (std::size_t column = 0; column < found.tallies.size(); ++column) {
      const auto request = column < scan.requests.size() ? scan.requests[column] : ColumnRequest{};
      found.tallies[column].add(request, file, batch.rows, batch.fields_of(column), values);
    }
    found.rows += std::ssize(batch.rows);
    found.last_line = batch.rows.back().line;
    found.last_row = batch.rows.back().text;
  };
  for_each_batch(piece, format, use, [&](const CsvRow& row) {
    if (std::ranges::count(row.text, format.dialect.separator) + 1 == format.width) {
      found.full_blank_rows.add(file, row.line, row.text);
    }
  });
  return found;
}

// A spreadsheet writes an empty row as a program writes a row whose values are all missing. Columns that have a value
// in every other row show that it is the former, unless all of those are measurements, which may well be missing
// together.
void refuse_unclear_blank_row(const Findings& found) {
  const auto& blank = found.full_blank_rows;
  const auto is_full = [](const ColumnTally& tally) { return tally[FieldKind::missing].count == 0; };
  const auto is_full_key = [&](const ColumnTally& tally) {
    using enum FieldKind;
    return is_full(tally) && (tally[word].count > 0 || tally.any_of({point, maybe_point}).count == 0);
  };
  const bool is_last = blank.line > found.last_line;
  if (blank.count == 0 || (is_last && found.tallies.size() == 1)) return;
  if (std::ranges::count_if(found.tallies, is_full) >= (is_last ? 1 : 2) &&
      std::ranges::any_of(found.tallies, is_full_key))
    return;
  refuse_line(blank.line,
              "this may be an empty row, or a row whose values are missing. Set skip_blank_lines=True to leave such "
              "rows out, or skip_blank_lines=False to keep them");
}

// A footer that has as many fields as the table.
void refuse_likely_footer(const Findings& found, const CsvDialect& dialect) {
  if (found.rows < 2 || found.tallies.size() < 2) return;
  auto cells = cells_of(found.last_row, dialect);
  std::erase(cells, "");
  if (cells.empty()) return;
  std::string_view label = cells.front();
  if (label.ends_with(':')) label.remove_suffix(1);
  const bool is_total = std::ranges::any_of(total_labels, [&](auto total) { return equals_in_any_case(label, total); });
  const auto only_gaps =
      std::ranges::count(found.tallies, 1, [](auto& tally) { return tally[FieldKind::missing].count; });
  const bool is_note = cells.size() == 1 && label.find(' ') != std::string_view::npos && !is_digit(label.front()) &&
                       only_gaps >= (found.full_blank_rows.count > 0 ? 1 : 2);
  if (!is_total && !is_note) return;
  refuse_line(found.last_line,
              "{} looks like a footer. Set skipfooter to the number of lines to leave out at the end, or skipfooter=0 "
              "if it is data",
              excerpt_of(found.last_row));
}

}  // namespace

ScannedFile scan_rows(const CsvScan& scan, std::size_t file, CsvCutter& cutter, const CsvHeader& header,
                      bool is_parallel) {
  const auto round_pieces = is_parallel ? pieces_per_thread * std::min(usable_cpus(), 32) : 1;
  const auto piece_bytes = std::min(header.format.piece_bytes(), scan.block_bytes);
  Findings all{std::vector<ColumnTally>(header.format.width)};
  std::mutex mutex;
  std::vector<CsvBlock> blocks;
  std::int64_t block_offset = 0;
  std::vector<CsvPiece> pieces;
  std::exception_ptr cut_failure;  // which waits for the pieces before it, since their errors come first
  do {
    std::vector<CsvPiece> next;
    const auto cut_next = [&] {
      for (auto room_bytes = round_pieces * piece_bytes; !cut_failure && room_bytes > 0;) {
        try {
          auto piece = cutter.next(piece_bytes, header.format.dialect);
          if (!piece) return;
          room_bytes -= std::max(std::ssize(piece->text), piece_bytes);
          next.push_back(std::move(*piece));
        } catch (const Error&) {
          cut_failure = std::current_exception();
        }
      }
    };
    std::vector<std::int64_t> rows(pieces.size());
    // One job cuts the pieces of the next round, while the others parse those of this one.
    const auto run = [&](std::int64_t job) {
      if (job == 0) return cut_next();
      const auto found = findings_in(pieces[job - 1], scan, file, header);
      rows[job - 1] = found.rows;
      const std::scoped_lock lock(mutex);
      all.add(found);
    };
    if (is_parallel) read_in_parallel(std::ssize(pieces) + 1, run);
    for (std::int64_t job = 0; !is_parallel && job <= std::ssize(pieces); ++job) run(job);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const auto end = pieces[i].text_offset + std::ssize(pieces[i].text);
      if (rows[i] == 0) continue;
      if (blocks.empty() || end - block_offset > scan.block_bytes) {
        blocks.push_back({file, {}, pieces[i].first_line});
        block_offset = pieces[i].text_offset;
      }
      blocks.back().range = cutter.text().range_of(block_offset, end - block_offset);
      blocks.back().rows += rows[i];
    }
    pieces = std::move(next);
  } while (!pieces.empty());
  if (cut_failure) std::rethrow_exception(cut_failure);

  for (const auto& tally : std::span(all.tallies).subspan(header.names.size())) {
    if (const auto extra = tally.values(); extra.count > 0) {
      refuse_line(extra.line, "{} is past the last of the {} columns that have names; set names",
                  excerpt_of(extra.text), header.names.size());
    }
  }
  if (!scan.settings.lines_below) refuse_likely_footer(all, header.format.dialect);
  if (!scan.settings.skips_blank_rows) refuse_unclear_blank_row(all);
  return {std::move(blocks), std::move(all.tallies)};
}

}  // namespace shoal
