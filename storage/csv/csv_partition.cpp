#include "storage/csv/csv_partition.hpp"

#include "core/ir/dtype_table.hpp"
#include "core/os/awaited.hpp"
#include "storage/csv/csv_table.hpp"
#include "storage/tables/string_numbering.hpp"

namespace shoal {
namespace {

[[noreturn]] void refuse_change(std::int64_t line) {
  fail(Errc::data_lost, "the rows from line {} have changed since the file was opened", line);
}

// `use` also gets the number of rows before its batch.
void read_block(const TableFile& file, const CsvFormat& format, const CsvBlock& block,
                const std::function<void(const CsvBatch&, std::int64_t)>& use) {
  file.reading([&] {
    CsvCutter cutter(CsvText(file, format.encoding, block.range), block.first_line);
    std::int64_t done = 0;
    while (const auto piece = cutter.next(format.piece_bytes(), format.dialect)) {
      if (const auto* supervisor = Supervisor::current(); supervisor != nullptr && supervisor->wants_stop()) {
        fail(Errc::cancelled, "the call was cancelled");
      }
      for_each_batch(*piece, format, [&](const CsvBatch& batch) {
        if (done + std::ssize(batch.rows) > block.rows) refuse_change(block.first_line);
        use(batch, std::exchange(done, done + std::ssize(batch.rows)));
      });
    }
    if (done != block.rows) refuse_change(block.first_line);
  });
}

void append_format(Words& words, const CsvFormat& format, const CsvSpelling& spelling) {
  const auto& dialect = format.dialect;
  words.insert(words.end(), {dialect.separator, dialect.quote, static_cast<std::int64_t>(dialect.leading_space),
                             dialect.drops_trailing_space});
  append_text(words, format.encoding);
  words.insert(words.end(), {format.width, format.is_ragged, format.keeps_blank_rows, spelling.decimal,
                             spelling.thousands, spelling.has_default_na, std::ssize(spelling.na_values)});
  for (const auto& text : spelling.na_values) append_text(words, text);
}

std::pair<CsvFormat, CsvSpelling> next_format(WordReader& words) {
  const auto next_char = [&] { return static_cast<char>(words.next_up_to(127)); };
  const auto next_bool = [&] { return words.next_up_to(1) == 1; };
  CsvFormat format{{next_char(), next_char(), static_cast<LeadingSpace>(words.next_up_to(2)), next_bool()},
                   words.next_text(),
                   std::max<std::int64_t>(1, static_cast<std::int64_t>(words.next_up_to(max_csv_columns))),
                   next_bool(),
                   next_bool()};
  CsvSpelling spelling{next_char(), next_char(), next_bool()};
  for (auto count = words.next(); count > 0; --count) spelling.na_values.push_back(words.next_text());
  return {std::move(format), std::move(spelling)};
}

}  // namespace

Words csv_arguments(const CsvTable& table, std::size_t block, std::span<const std::size_t> columns) {
  const auto& [file, range, first_line, rows] = table.blocks[block];
  Words words;
  table.files[file].append_to(words);
  words.insert(words.end(), {range.file_offset, range.skipped_bytes, range.length_bytes, first_line});
  append_format(words, table.formats[file], table.spelling);
  for (const auto index : columns) {
    const auto& column = table.columns[index];
    words.insert(words.end(), {static_cast<std::int64_t>(column.field), static_cast<std::int64_t>(column.type.kind),
                               static_cast<std::int64_t>(column.type.unit)});
  }
  return words;
}

void decode_csv(const Routine& routine, std::span<const std::int64_t> arguments, std::int64_t rows,
                std::span<const ColumnTarget> targets) {
  WordReader words(arguments);
  const auto file = TableFile::from(words, routine.texts);
  const auto next_size = [&](std::int64_t limit) { return static_cast<std::int64_t>(words.next_up_to(limit)); };
  const auto any = TextRange().length_bytes;
  const CsvBlock block{0, {next_size(file.size_bytes), next_size(any), next_size(any)}, next_size(any), rows};
  const auto [format, spelling] = next_format(words);
  std::vector<CsvColumn> columns(targets.size());
  std::map<std::size_t, StringNumbering> strings;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    columns[i].field = words.next_up_to(format.width - 1);
    auto& type = columns[i].type;
    type = {.kind = static_cast<ColumnKind>(words.next_up_to(2)),
            .dtype = targets[i].dtype,
            .unit = static_cast<TimeUnit>(words.next_up_to(3))};
    if (type.kind != ColumnKind::number &&
        type.dtype != (type.kind == ColumnKind::string ? DType::int32 : DType::int64)) {
      fail(Errc::invalid_argument, "malformed task: {} is not held in {}", to_string(type), to_string(type.dtype));
    }
  }
  CsvValues values(spelling);
  read_block(file, format, block, [&](const CsvBatch& batch, std::int64_t first) {
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const auto fields = batch.fields_of(columns[i].field);
      auto* into = targets[i].values + first * item_bytes(targets[i].dtype);
      auto* is_valid = targets[i].is_valid == nullptr ? nullptr : targets[i].is_valid + first;
      if (columns[i].type.kind == ColumnKind::string) {
        auto& numbering = strings.try_emplace(i, StringNumbering::Texts::unwanted).first->second;
        std::ranges::transform(fields, reinterpret_cast<std::int32_t*>(into), [&](std::string_view field) {
          return values.is_missing_text(field) ? -1 : numbering.number_of(field);
        });
      } else if (const auto row = values.convert(fields, columns[i].type, into, is_valid); row < fields.size()) {
        refuse_change(batch.rows[row].line);
      }
    }
  });
}

std::vector<LocalStrings> csv_strings(const CsvTable& table, std::size_t block, std::span<const std::size_t> columns) {
  const auto file = table.blocks[block].file;
  const CsvValues values(table.spelling);
  std::vector<StringNumbering> strings(columns.size());
  read_block(table.files[file], table.formats[file], table.blocks[block], [&](const CsvBatch& batch, std::int64_t) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      for (const auto field : batch.fields_of(table.columns[columns[i]].field)) {
        if (!values.is_missing_text(field)) strings[i].number_of(field);
      }
    }
  });
  std::vector<LocalStrings> sorted(columns.size());
  std::ranges::transform(strings, sorted.begin(), local_strings_of, &StringNumbering::texts);
  return sorted;
}

}  // namespace shoal
