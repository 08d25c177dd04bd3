#include "client/frames/parquet_files.hpp"

#include "core/ir/dtype_table.hpp"
#include "storage/tables/parallel_reads.hpp"
#include "storage/tables/parquet_folder.hpp"
#include "storage/tables/parquet_read.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

namespace shoal {
namespace {

constexpr std::size_t max_shown_columns = 20;

KnownValues known_of(const std::optional<Literal>& value, DType dtype) {
  return value ? KnownValues{false, ValueBounds{*value, *value}, dtype} : KnownValues{true};
}

// The first file always stays, since it gives the columns of a result without rows.
std::vector<std::size_t> files_that_may_pass(std::size_t count, std::span<const FolderColumn> columns,
                                             const ReadParquetOptions& options) {
  std::vector<std::size_t> kept{0};
  for (std::size_t file = 1; file < count; ++file) {
    const auto known = [&](const std::string& name) {
      const auto column = std::ranges::find(columns, name, &FolderColumn::name);
      // Without such a folder, the file may have the column itself.
      return column == columns.end() || !column->values[file] ? KnownValues()
                                                              : known_of(column->values[file], column->type.dtype);
    };
    if (may_pass(options, known)) kept.push_back(file);
  }
  return kept;
}

// Nothing if the two do not go together.
std::optional<ColumnType> promoted(ColumnType a, const ColumnType& b) {
  if (a.kind != b.kind || (a.dtype == DType::boolean) != (b.dtype == DType::boolean) ||
      a.timezone.empty() != b.timezone.empty()) {
    return {};
  }
  if (a.dtype != b.dtype) a.dtype = result_type(a.dtype, b.dtype);
  a.unit = std::max(a.unit, b.unit);
  if (a.timezone != b.timezone) a.timezone = "UTC";
  a.missing = std::max(a.missing, b.missing);
  a.categorical &= b.categorical;
  return a;
}

void find_type(SharedColumn& column, std::span<const TableFile> files) {
  auto& [name, type, has_validity, problem] = column.stored;
  std::optional<std::size_t> first;
  bool has_halves = false;
  bool has_others = false;
  for (std::size_t file = 0; file < files.size() && problem.empty(); ++file) {
    auto& own = column.in_files[file];
    if (own != nullptr && own->field.arrow_type == "null") own = nullptr;
    if (own == nullptr) continue;
    const auto& field = own->field;
    column.is_ordered |= field.is_ordered;
    (field.type.dtype == DType::float16 ? has_halves : has_others) = true;
    if (field.type.kind == ColumnKind::unsupported) {
      problem = fmt::format("column {:?} of {:?} has the type {}, which is not supported", name, files[file].name(),
                            field.arrow_type);
    } else if (const auto common = first ? promoted(type, field.type) : field.type) {
      type = *common;
      first = first.value_or(file);
    } else {
      problem =
          fmt::format("column {:?} is {} in {:?}, but {} in {:?}", name, to_string(column.in_files[*first]->field.type),
                      files[*first].name(), to_string(field.type), files[file].name());
    }
  }
  // NumPy promotes float16 and int8 to float16, to which no integer is decoded.
  if (has_halves && has_others && type.dtype == DType::float16) type.dtype = DType::float32;
  if (!problem.empty()) type = {.kind = ColumnKind::unsupported};
}

// In the order in which they first appear.
std::vector<SharedColumn> columns_in(std::span<const TableFile> files, std::span<const ParquetFooter> footers) {
  std::vector<SharedColumn> columns;
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t file = 0; file < files.size(); ++file) {
    for (const auto& own : footers[file].columns) {
      const auto [entry, is_new] = places.try_emplace(own.field.name, columns.size());
      if (is_new)
        columns.push_back({.stored = {own.field.name}, .in_files = std::vector<const ParquetColumn*>(files.size())});
      if (std::exchange(columns[entry->second].in_files[file], &own) == nullptr) continue;
      fail(Errc::invalid_argument, "cannot read {:?}: it has two columns named {:?}", files[file].name(),
           own.field.name);
    }
  }
  for (auto& column : columns) find_type(column, files);
  return columns;
}

// The files' own column comes before the folders', so a value that only a folder has would be lost.
void refuse_if_split(SharedColumn& column, const FolderColumn& in_folders, std::span<const TableFile> files,
                     std::span<const std::size_t> kept) {
  for (std::size_t file = 0; file < files.size() && column.stored.problem.empty(); ++file) {
    if (column.in_files[file] != nullptr || !in_folders.values[kept[file]]) continue;
    column.stored.type = {.kind = ColumnKind::unsupported};
    column.stored.problem =
        fmt::format("column {:?} is in some of the files, but only in the folder of {:?}; read those apart",
                    column.stored.name, files[file].name());
  }
}

[[noreturn]] void refuse_absent_column(const std::string& name, const TableFile& file) {
  std::vector<std::string> present;
  for (const auto& column : read_parquet_footer(file, {}).columns) present.push_back(column.field.name);
  const auto shown = std::span(present).first(std::min(present.size(), max_shown_columns));
  fail(Errc::invalid_argument, "there is no column {:?}: {:?} has {:?}{}", name, file.name(), fmt::join(shown, ", "),
       shown.size() < present.size() ? " and more" : "");
}

}  // namespace

KnownValues SharedColumn::known(std::size_t file, std::size_t group) const {
  if (stored.type.kind == ColumnKind::unsupported) return {};
  if (in_files.empty()) return known_of(in_folders[file], stored.type.dtype);
  const auto* own = in_files[file];
  if (own == nullptr) return {true};
  return {own->chunks[group].nulls == own->chunks[group].rows, own->bounds[group], stored.type.dtype};
}

ParquetFiles::ParquetFiles(const Paths& locations, const ReadParquetOptions& options) {
  auto found = find_files(locations.all(), options.store);
  leave_out_unfinished_writes(found);
  stores = std::move(found.stores);
  const auto in_folders = folder_columns(found.folders);
  const auto kept = files_that_may_pass(found.files.size(), in_folders, options);
  for (const auto file : kept) files.push_back(found.files[file]);

  const auto filtered = filtered_columns(options);
  auto named = filtered;
  named.insert(options.columns.all().begin(), options.columns.all().end());
  const bool wants_all = options.columns.all().empty();
  const FooterSettings settings{filtered, options.coerce_int96_timestamp_unit, options.page_checksum_verification};
  footers.resize(files.size());
  read_in_parallel(std::ssize(files), [&](std::int64_t file) {
    footers[file] = read_parquet_footer(files[file], settings);
    std::erase_if(footers[file].columns, [&](const ParquetColumn& column) {
      return !named.contains(column.field.name) && (!wants_all || column.field.is_unnamed_index);
    });
    footers[file].columns.shrink_to_fit();
  });

  columns = columns_in(files, footers);
  std::map<std::string, std::size_t> present;
  for (const auto& column : columns) present.emplace(column.stored.name, present.size());
  for (const auto& own : in_folders) {
    if (!wants_all && !named.contains(own.name)) continue;
    if (const auto [entry, is_new] = present.emplace(own.name, columns.size()); !is_new) {
      refuse_if_split(columns[entry->second], own, files, kept);
      continue;
    }
    auto& column = columns.emplace_back(SharedColumn{{own.name, own.type}});
    for (const auto file : kept) column.in_folders.push_back(own.values[file]);
  }
  for (const auto& name : named) {
    if (!present.contains(name)) refuse_absent_column(name, files[0]);
  }
  if (columns.empty()) fail(Errc::invalid_argument, "cannot read {:?}: it has no columns", files[0].name());
}

}  // namespace shoal
