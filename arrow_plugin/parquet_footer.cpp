// Arrow parses a footer, and says what its columns' types are.
#include "arrow_plugin/status.hpp"
#include "core/ir/dtype_table.hpp"
#include "storage/tables/pandas_metadata.hpp"
#include "storage/tables/parquet_format.hpp"

#include <arrow/c/bridge.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace shoal {
namespace {

using parquet::Type;

constexpr std::int64_t max_group_rows = std::int64_t{1} << 40;
constexpr std::int64_t day_ms = 86'400'000;
// Old releases of parquet-mr left the header of the dictionary page out of a chunk's length.
constexpr std::int64_t uncounted_header_bytes = 100;

std::vector<ArrowField> fields_in(const parquet::FileMetaData& metadata) {
  std::shared_ptr<arrow::Schema> schema;
  check(parquet::arrow::FromParquetSchema(metadata.schema(), parquet::ArrowReaderProperties(),
                                          metadata.key_value_metadata(), &schema));
  OwnedSchema exported;
  check(arrow::ExportSchema(*schema, exported.get()));
  return fields_of(*exported);
}

bool is_stored_as(const ColumnType& type, const parquet::ColumnDescriptor& stored) {
  const auto physical = stored.physical_type();
  if (type.kind == ColumnKind::string) return physical == Type::BYTE_ARRAY;
  if (type.kind == ColumnKind::timestamp)
    return physical == Type::INT32 || physical == Type::INT64 || physical == Type::INT96;
  if (type.dtype == DType::float16) return physical == Type::FIXED_LEN_BYTE_ARRAY && stored.type_length() == 2;
  if (type.dtype == DType::boolean) return physical == Type::BOOLEAN;
  if (is_float(type.dtype)) return physical == (type.dtype == DType::float32 ? Type::FLOAT : Type::DOUBLE);
  return physical == (item_bytes(type.dtype) == 8 ? Type::INT64 : Type::INT32);
}

// The unit is the file's, whatever the Arrow schema that was saved with it had.
void take_stored_unit(ParquetColumn& column, const parquet::ColumnDescriptor& stored, TimeUnit int96_unit) {
  using Unit = parquet::LogicalType::TimeUnit;
  auto& unit = column.field.type.unit;
  unit = TimeUnit::ns;
  if (stored.physical_type() == Type::INT32) {
    unit = TimeUnit::ms;
    column.leaf.scale = day_ms;
  } else if (stored.physical_type() == Type::INT96) {
    constexpr std::array tick_ns{1'000'000'000, 1'000'000, 1'000, 1};
    unit = int96_unit;
    column.leaf.int96_tick_ns = tick_ns.at(static_cast<std::size_t>(unit));
  } else if (const auto* time = dynamic_cast<const parquet::TimestampLogicalType*>(stored.logical_type().get())) {
    if (time->time_unit() == Unit::MILLIS) unit = TimeUnit::ms;
    if (time->time_unit() == Unit::MICROS) unit = TimeUnit::us;
  }
}

// The index of its leaf, or -1 if it has no chunks to read.
int describe_leaf(ParquetColumn& column, const parquet::SchemaDescriptor& schema, int field, TimeUnit int96_unit) {
  auto& type = column.field.type;
  if (type.kind == ColumnKind::unsupported || column.field.arrow_type == "null") return -1;
  const auto& node = *schema.group_node()->field(field);
  const int index = node.is_primitive() && !node.is_repeated() ? schema.ColumnIndex(node) : -1;
  if (index < 0 || !is_stored_as(type, *schema.Column(index))) {
    type = {.kind = ColumnKind::unsupported};
    column.field.arrow_type += " in an unusual layout";
    return -1;
  }
  const auto& stored = *schema.Column(index);
  column.leaf = {stored.physical_type(), node.is_optional(), is_unsigned_integer(type.dtype)};
  if (type.kind == ColumnKind::timestamp) take_stored_unit(column, stored, int96_unit);
  return index;
}

bool refers_only_to_dictionary(const parquet::ColumnChunkMetaData& chunk) {
  const auto& pages = chunk.encoding_stats();
  const auto refers = [](const parquet::PageEncodingStats& kind) {
    return kind.page_type == parquet::PageType::DICTIONARY_PAGE || kind.encoding == parquet::Encoding::RLE_DICTIONARY ||
           kind.encoding == parquet::Encoding::PLAIN_DICTIONARY;
  };
  return pages.size() > 1 && std::ranges::all_of(pages, refers);
}

ColumnChunk describe_chunk(const parquet::ColumnChunkMetaData& chunk, const parquet::ApplicationVersion& writer,
                           std::int64_t file_bytes) {
  using Version = parquet::ApplicationVersion;
  const auto data = chunk.data_page_offset();
  const auto dictionary = chunk.has_dictionary_page() ? chunk.dictionary_page_offset() : 0;
  ColumnChunk described{
      .bytes = {dictionary > 0 && dictionary < data ? dictionary : data, chunk.total_compressed_size()},
      .codec = chunk.compression(),
      .is_always_compressed = writer.VersionLt(Version::PARQUET_CPP_10353_FIXED_VERSION())};
  auto& [offset, length] = described.bytes;
  if (offset < 0 || offset > file_bytes || length < 0 || length > file_bytes - offset) return {};
  if (writer.VersionLt(Version::PARQUET_816_FIXED_VERSION()))
    length = std::min(length + uncounted_header_bytes, file_bytes - offset);
  if (refers_only_to_dictionary(chunk))
    described.dictionary_bytes = data > offset ? std::min(data - offset, length) : length;
  return described;
}

template <class Stored>
std::optional<Literal> number_in(const std::string& bytes) {
  Stored number{};
  if (bytes.size() != sizeof number) return {};
  std::memcpy(&number, bytes.data(), sizeof number);
  if constexpr (std::is_same_v<Stored, Float16>) {
    return Literal(static_cast<float>(number));
  } else {
    return Literal(number);
  }
}

std::optional<Literal> stored_bound(const ParquetLeaf& leaf, const std::string& bytes) {
  switch (leaf.physical_type) {
    case Type::BOOLEAN:
      return number_in<std::uint8_t>(bytes);
    case Type::INT32:
      return leaf.is_unsigned != 0 ? number_in<std::uint32_t>(bytes) : number_in<std::int32_t>(bytes);
    case Type::INT64:
      return leaf.is_unsigned != 0 ? number_in<std::uint64_t>(bytes) : number_in<std::int64_t>(bytes);
    case Type::FLOAT:
      return number_in<float>(bytes);
    case Type::DOUBLE:
      return number_in<double>(bytes);
    case Type::FIXED_LEN_BYTE_ARRAY:
      return number_in<Float16>(bytes);
    case Type::BYTE_ARRAY:
      return bytes;
    default:
      return {};
  }
}

std::optional<ValueBounds> bounds_of(const ParquetColumn& column, const parquet::Statistics& statistics) {
  if (!statistics.HasMinMax() || !statistics.descr()->can_use_min_max()) return {};
  const auto least = stored_bound(column.leaf, statistics.EncodeMin());
  const auto most = stored_bound(column.leaf, statistics.EncodeMax());
  if (!least || !most) return {};
  if (column.field.type.kind != ColumnKind::timestamp) return ValueBounds{*least, *most};
  const auto time_of = [&](const Literal& stored) {
    return Timestamp{std::get<Scalar>(stored.value()).as<std::int64_t>() * column.leaf.scale, column.field.type.unit};
  };
  return ValueBounds{time_of(*least), time_of(*most)};
}

void add_chunk(ParquetColumn& column, const parquet::RowGroupMetaData& group, int leaf,
               const parquet::ApplicationVersion& writer, std::int64_t file_bytes) {
  const auto chunk = group.ColumnChunk(leaf);
  if (!chunk->file_path().empty()) fail(Errc::invalid_argument, "it only describes other files");
  auto& described = column.chunks.emplace_back(describe_chunk(*chunk, writer, file_bytes));
  described.rows = group.num_rows();
  const auto statistics = chunk->statistics();
  if (statistics && statistics->HasNullCount()) described.nulls = statistics->null_count();
  if (column.leaf.is_optional == 0) described.nulls = 0;
  if (statistics && !column.bounds.empty()) column.bounds[column.chunks.size() - 1] = bounds_of(column, *statistics);
  if (column.codec.empty()) column.codec = arrow::util::Codec::GetCodecAsString(chunk->compression());
}

void add_range_index(const parquet::FileMetaData& file, ParquetFooter& footer) {
  const auto& pairs = file.key_value_metadata();
  if (!pairs || !pairs->Contains("pandas")) return;
  const auto& groups = footer.group_rows;
  const auto range = named_range_index(value_of(pairs->Get("pandas")), std::reduce(groups.begin(), groups.end()));
  if (!range || std::ranges::any_of(footer.columns, [&](const auto& each) { return each.field.name == range->name; }))
    return;
  ParquetColumn column{{range->name, {.dtype = DType::int64}, "int64"}, {.range_step = range->step}};
  for (auto start = static_cast<std::uint64_t>(range->start); const auto rows : groups) {
    column.chunks.push_back({.rows = rows, .nulls = 0, .range_start = static_cast<std::int64_t>(start)});
    start += rows * static_cast<std::uint64_t>(range->step);
  }
  column.bounds.resize(groups.size());
  footer.columns.push_back(std::move(column));
}

}  // namespace

void shoal_parse_parquet_footer(std::span<const std::byte> metadata, std::int64_t file_bytes,
                                const FooterSettings& settings, ParquetFooter& footer) {
  const parquet::ReaderProperties properties(arrow::system_memory_pool());
  const auto file = parquet::FileMetaData::Make(metadata.data(), std::ssize(metadata), properties);
  if (file->is_encryption_algorithm_set()) fail(Errc::invalid_argument, "it is encrypted");
  std::vector<int> leaves;
  for (auto& field : fields_in(*file)) {
    auto& column = footer.columns.emplace_back(ParquetColumn{std::move(field)});
    leaves.push_back(describe_leaf(column, *file->schema(), static_cast<int>(leaves.size()), settings.int96_unit));
    if (settings.columns_to_bound.contains(column.field.name)) column.bounds.resize(file->num_row_groups());
  }
  for (int index = 0; index < file->num_row_groups(); ++index) {
    const auto group = file->RowGroup(index);
    if (group->num_rows() < 0 || group->num_rows() > max_group_rows)
      fail(Errc::invalid_argument, "row group {} claims to have {} rows", index, group->num_rows());
    footer.group_rows.push_back(group->num_rows());
    for (std::size_t column = 0; column < leaves.size(); ++column) {
      if (leaves[column] < 0) continue;
      add_chunk(footer.columns[column], *group, leaves[column], file->writer_version(), file_bytes);
      footer.columns[column].chunks.back().verifies_checksums = settings.verifies_checksums;
    }
  }
  add_range_index(*file, footer);
}

}  // namespace shoal
