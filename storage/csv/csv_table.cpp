#include "storage/csv/csv_table.hpp"

#include "core/ir/dtype_table.hpp"
#include "storage/csv/csv_types.hpp"
#include "storage/tables/parallel_reads.hpp"

#include <fmt/ranges.h>

#include <mutex>
#include <set>

namespace shoal {
namespace {

// A larger file has all the threads to itself, and a smaller one has one of them.
constexpr std::int64_t large_file_bytes = 8 << 20;

void check_marks(const CsvSettings& settings) {
  for (const char mark : {settings.separator.value_or(','), settings.quote}) {
    if (mark == '\n' || mark == '\r' || (mark & 0x80) != 0) {
      fail(Errc::invalid_argument, "sep and quotechar must be ASCII characters other than line breaks, not {:?}", mark);
    }
  }
  if (settings.separator == '\0' || settings.separator.value_or(',') == settings.quote || settings.quote == ' ') {
    fail(Errc::invalid_argument, "sep and quotechar must differ, sep cannot be NUL, and quotechar cannot be a space");
  }
  const auto decimal = settings.spelling.decimal;
  const auto thousands = settings.spelling.thousands;
  if (decimal != '.' && decimal != ',') fail(Errc::invalid_argument, "decimal must be '.' or ',', not {:?}", decimal);
  if (thousands == decimal || (thousands != 0 && std::string_view(",. '_").find(thousands) == std::string_view::npos)) {
    fail(Errc::invalid_argument, "thousands must be one of \",. '_\", and not the decimal mark, but is {:?}",
         thousands);
  }
}

void check_settings(const CsvSettings& settings) {
  check_marks(settings);
  if (settings.lines_above.value_or(0) < 0 || settings.lines_below.value_or(0) < 0) {
    fail(Errc::invalid_argument, "skiprows and skipfooter cannot be negative");
  }
  if (settings.block_bytes.value_or(1) < 1) {
    fail(Errc::invalid_argument, "blocksize must be positive, not {}", *settings.block_bytes);
  }
  if (std::ssize(settings.names) > max_csv_columns) {
    fail(Errc::invalid_argument, "names has more than the limit of {} columns", max_csv_columns);
  }
  std::set<std::string_view> seen;
  for (const auto& name : settings.names) {
    if (!seen.insert(name).second) fail(Errc::invalid_argument, "names has {:?} twice", name);
  }
  for (const auto& [name, type] : settings.types) {
    if (type.kind == ColumnKind::unsupported || (type.kind == ColumnKind::number && is_complex(type.dtype))) {
      fail(Errc::invalid_argument, "read_csv cannot read column {:?} as {}", name, to_string(type));
    }
  }
}

std::vector<TalliedColumn> requested_columns(const CsvHeader& header, const CsvSettings& settings) {
  const auto names = distinct_names(header.names);
  std::vector<TalliedColumn> columns;
  columns.reserve(names.size());
  std::map<std::string_view, ColumnRequest*> by_name;
  for (const auto& name : names) {
    by_name[name] = &columns.emplace_back(TalliedColumn{name, {.is_used = settings.used.empty()}}).request;
  }
  const auto request_of = [&](std::string_view option, const std::string& name) -> ColumnRequest& {
    const auto found = by_name.find(name);
    if (found != by_name.end()) return *found->second;
    const auto shown = std::span(names).first(std::min<std::size_t>(names.size(), 20));
    refuse_line(header.line, "{} names the column {:?}, but the columns are {}{}", option, name, shown,
                shown.size() < names.size() ? " and more" : "");
  };
  for (const auto& name : settings.used) request_of("usecols", name).is_used = true;
  for (const auto& name : settings.dates) request_of("parse_dates", name).is_date = true;
  for (const auto& [name, type] : settings.types) {
    if (!name.empty()) request_of("dtype", name).type = type;
  }
  if (const auto for_all = settings.types.find(""); for_all != settings.types.end()) {
    for (auto& [name, request, tally] : columns) {
      if (!request.type && !request.is_date) request.type = for_all->second;
    }
  }
  return columns;
}

// A separator at the end of one file's header makes no difference.
void require_same_names(const CsvHeader& header, const CsvHeader& first, const TableFile& first_file) {
  const auto name_at = [](const CsvHeader& of, std::size_t i) { return i < of.names.size() ? of.names[i] : ""; };
  for (std::size_t i = 0; i < std::max(header.names.size(), first.names.size()); ++i) {
    if (name_at(header, i) == name_at(first, i)) continue;
    const auto shown = [&](const CsvHeader& of) { return i < of.names.size() ? excerpt_of(of.names[i]) : "absent"; };
    refuse_line(header.line, "column {} is {}, but in {:?} it is {}. Read such files apart, or set names", i + 1,
                shown(header), first_file.name(), shown(first));
  }
}

CsvCutter cutter_of(const TableFile& file, const CsvSettings& settings) {
  return {CsvText(file, resolve_encoding(file, settings.encoding)), 1, settings.lines_below.value_or(0)};
}

}  // namespace

std::int64_t lines_above_row(const TableFile& file, std::string_view encoding, std::int64_t skipped_lines,
                             std::int64_t row) {
  return file.reading([&] {
    constexpr std::int64_t most_spaces = 1024;
    auto cutter = cutter_of(file, {.encoding = std::string(encoding)});
    cutter.skip_lines(skipped_lines);
    for (auto left = row; left > 0;) {
      const auto start = cutter.peek(most_spaces).text;
      if (!without_spaces(start.substr(0, start.find_first_of("\r\n"))).empty()) --left;
      if (!cutter.skip_lines(1)) break;
    }
    return cutter.line() - 1;
  });
}

CsvTable open_csv(std::vector<TableFile> all_files, CsvSettings settings) {
  settings.spelling.decimal = settings.decimal.value_or(settings.spelling.thousands == '.' ? ',' : '.');
  check_settings(settings);
  CsvTable table{std::move(all_files), {}, settings.spelling};
  const auto& files = table.files;
  table.formats.resize(files.size());

  auto first_cutter = files[0].reading([&] { return cutter_of(files[0], settings); });
  const auto first = files[0].reading([&] { return read_header(first_cutter, settings); });
  auto columns = files[0].reading([&] { return requested_columns(first, settings); });
  std::vector<ColumnRequest> requests(columns.size());
  std::ranges::transform(columns, requests.begin(), &TalliedColumn::request);
  std::int64_t total_bytes = 0;
  for (const auto& file : files) total_bytes += file.size_bytes;
  const CsvScan scan{settings, requests,
                     settings.block_bytes.value_or(std::clamp<std::int64_t>(total_bytes / 16, 4 << 20, 64 << 20))};

  std::mutex mutex;
  std::vector<std::vector<CsvBlock>> blocks(files.size());
  const auto scan_file = [&](std::size_t file, bool is_parallel) {
    auto cutter = file == 0 ? std::move(first_cutter) : cutter_of(files[file], settings);
    auto header = file == 0 ? first : read_header(cutter, settings);
    require_same_names(header, first, files[0]);
    header.names.resize(std::min<std::size_t>(columns.size(), header.format.width));
    auto scanned = scan_rows(scan, file, cutter, header, is_parallel);
    table.formats[file] = header.format;
    blocks[file] = std::move(scanned.blocks);
    const std::scoped_lock lock(mutex);
    for (std::size_t i = 0; i < header.names.size(); ++i) columns[i].tally.add(scanned.tallies[i]);
  };
  const auto scan_if = [&](std::size_t file, bool is_large) {
    if ((files.size() == 1 || files[file].size_bytes > large_file_bytes) != is_large) return;
    files[file].reading([&] { scan_file(file, is_large); });
  };
  read_in_parallel(std::ssize(files), [&](std::int64_t file) { scan_if(file, false); });
  for (std::size_t file = 0; file < files.size(); ++file) scan_if(file, true);
  for (const auto& of_file : blocks) table.blocks.insert(table.blocks.end(), of_file.begin(), of_file.end());

  const auto has_semicolons = [](const CsvFormat& format) { return format.dialect.separator == ';'; };
  const CsvTypes types(files, settings, columns, std::ranges::any_of(table.formats, has_semicolons));
  table.spelling.decimal = types.decimal();
  const auto least_width = std::ranges::min(table.formats, {}, &CsvFormat::width).width;
  for (std::size_t field = 0; field < columns.size(); ++field) {
    const auto& column = columns[field];
    // Separators before the first column or after the last one leave a column with neither a name nor a value.
    const bool is_padding = first.names[field].empty() && column.tally.values().count == 0 && settings.used.empty();
    if (!column.request.is_used || is_padding) continue;
    if (std::cmp_greater_equal(field, least_width)) {
      fail(Errc::invalid_argument, "only some of the files have the column {:?}; set usecols", column.name);
    }
    const auto type = types.type_of(column);
    const bool has_validity =
        type.kind != ColumnKind::string && !is_float(type.dtype) && column.tally[FieldKind::missing].count > 0;
    table.columns.push_back({column.name, field, type, has_validity});
  }
  if (table.columns.empty()) files[0].reading([&] { refuse_line(first.line, "no column has a name or a value"); });
  return table;
}

}  // namespace shoal
