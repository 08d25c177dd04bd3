// Opening reads only the footers. They give the row groups that the filters leave, and the partitions.
#include "array/relations/relations.hpp"
#include "client/frames/frame_call.hpp"
#include "client/frames/parquet_files.hpp"
#include "core/ir/dtype_table.hpp"
#include "storage/tables/parquet_read.hpp"

#include <shoal/frame_calls.hpp>

#include <algorithm>

namespace shoal {
namespace {

constexpr std::int64_t usual_partition_rows = 1 << 20;
// The task for each part of a row group passes over the compressed pages before that part.
constexpr std::int64_t max_parts_of_group = 64;

struct GroupRows {
  std::size_t group;
  std::int64_t skipped;
  std::int64_t count;
};

struct Partition {
  std::size_t file = 0;
  std::int64_t rows = 0;
  std::vector<GroupRows> pieces{};
};

std::vector<Partition> partitions_in(const ParquetFiles& table, const ReadParquetOptions& options) {
  const auto most_rows = std::min(options.partition_rows.value_or(usual_partition_rows), max_elements);
  std::map<std::string_view, const SharedColumn*> by_name;
  for (const auto& column : table.columns) by_name[column.stored.name] = &column;
  std::vector<Partition> partitions;
  for (std::size_t file = 0; file < table.files.size(); ++file) {
    const auto& groups = table.footers[file].group_rows;
    for (std::size_t group = 0; group < groups.size(); ++group) {
      const auto rows = groups[group];
      if (rows == 0 || !may_pass(options, [&](const std::string& name) { return by_name[name]->known(file, group); }))
        continue;
      const auto parts = rows <= 2 * most_rows ? 1 : std::min(ceil_div(rows, most_rows), max_parts_of_group);
      for (std::int64_t part = 0; part < parts; ++part) {
        const auto first = rows * part / parts;
        const auto count = rows * (part + 1) / parts - first;
        if (partitions.empty() || partitions.back().file != file || partitions.back().rows + count > most_rows)
          partitions.push_back({file});
        partitions.back().rows += count;
        partitions.back().pieces.push_back({group, first, count});
      }
    }
  }
  if (partitions.empty()) partitions.emplace_back();
  return partitions;
}

// `is_filtered` means that the missing values of these row groups may be in none of the rows that stay.
StoredColumn with_validity(const SharedColumn& column, std::span<const Partition> partitions, bool is_filtered) {
  auto stored = column.stored;
  auto& type = stored.type;
  if (type.kind == ColumnKind::unsupported || type.kind == ColumnKind::string || is_float(type.dtype)) return stored;
  for (const auto& [file, rows, pieces] : partitions) {
    for (const auto& piece : pieces) {
      auto nulls = rows;
      if (column.in_files.empty() && column.in_folders[file]) nulls = 0;
      if (!column.in_files.empty() && column.in_files[file] != nullptr)
        nulls = column.in_files[file]->chunks[piece.group].nulls;
      stored.has_validity |= nulls != 0;
      if (nulls > 0 && !is_filtered && type.kind == ColumnKind::number)
        type.missing = std::max(type.missing, MissingAs::nan);
    }
  }
  return stored;
}

std::int64_t ticks_in(TimeUnit coarse, TimeUnit fine) {
  std::int64_t ticks = 1;
  for (auto unit = static_cast<int>(coarse); unit < static_cast<int>(fine); ++unit) ticks *= 1000;
  return ticks;
}

ParquetRows rows_of(const ParquetFiles& table, const SharedColumn& column, const Partition& partition) {
  ParquetRows rows{table.files[partition.file], column.stored.name};
  if (column.in_files.empty()) {
    if (const auto& value = column.in_folders[partition.file]) {
      const auto* number = std::get_if<Scalar>(&value->value());
      rows.constant = number != nullptr ? number->as<std::int64_t>() : 0;
    }
  } else if (const auto* own = column.in_files[partition.file]) {
    auto leaf = own->leaf;
    leaf.scale *= ticks_in(own->field.type.unit, column.stored.type.unit);
    for (const auto& [group, skipped, count] : partition.pieces)
      rows.pieces.push_back({leaf, own->chunks[group], skipped, count});
  }
  return rows;
}

LocalStrings strings_of(const ParquetFiles& table, const SharedColumn& column, const Partition& partition) {
  const auto rows = rows_of(table, column, partition);
  if (!rows.constant) return read_parquet_strings(rows, column.is_ordered);
  return {Dictionary::of({std::get<std::string>(column.in_folders[partition.file]->value())})};
}

DataFrame open_frame(const Paths& locations, const ReadParquetOptions& options, bool is_filtered) {
  const auto table = std::make_shared<const ParquetFiles>(locations, options);
  const auto partitions = std::make_shared<const std::vector<Partition>>(partitions_in(*table, options));
  StoredTable stored{.routine = {"read_parquet", DType::uint8, table->stores}, .is_columnar = true};
  for (const auto& column : table->columns) stored.columns.push_back(with_validity(column, *partitions, is_filtered));
  for (const auto& partition : *partitions) stored.partition_rows.push_back(partition.rows);
  stored.arguments = [=](std::int64_t partition, std::span<const std::size_t> columns) {
    return encode(rows_of(*table, table->columns[columns[0]], (*partitions)[partition]));
  };
  stored.strings = [=](std::int64_t partition, std::size_t column) {
    return strings_of(*table, table->columns[column], (*partitions)[partition]);
  };
  return DataFrame::from_columns(lazy_columns(std::move(stored)));
}

}  // namespace

detail::FrameCalls::Work<DataFrame> detail::FrameCalls::read_parquet_work(const Paths& locations,
                                                                          const ReadParquetOptions& options) {
  return [=](FrameCall& call) {
    if (options.partition_rows.value_or(1) < 1)
      fail(Errc::invalid_argument, "read_parquet: partition_rows is {}, but must be at least 1",
           *options.partition_rows);
    const bool is_filtered = !filtered_columns(options).empty();
    const auto frame = open_frame(locations, options, is_filtered);
    const auto selected = options.columns.all().empty() ? frame : frame.select(options.columns.all());
    return is_filtered ? relations::filter(call.runs, selected, passing_rows(options, frame)) : selected;
  };
}

}  // namespace shoal
