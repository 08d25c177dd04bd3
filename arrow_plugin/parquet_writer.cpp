#include "arrow_plugin/status.hpp"
#include "storage/tables/parquet_format.hpp"

#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/writer.h>

namespace shoal {
namespace {

constexpr std::int64_t first_capacity_bytes = 1 << 20;

arrow::Compression::type codec_named(const std::string& name) {
  if (name == "none") return arrow::Compression::UNCOMPRESSED;
  // Parquet's LZ4_RAW, which is the one that all readers agree on.
  if (name == "lz4") return arrow::Compression::LZ4;
  return value_of(arrow::util::Codec::GetCompressionType(name));
}

}  // namespace

void shoal_encode_parquet(std::span<const ColumnView> columns, std::int64_t rows, const ParquetSettings& settings,
                          const std::function<void(std::span<const std::byte>)>& take) {
  auto* pool = arrow::system_memory_pool();
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(pool)->compression(codec_named(settings.compression))->enable_page_checksum();
  const auto schema = value_of(arrow::ImportSchema(export_schema(columns).get()));
  const auto sink = value_of(arrow::io::BufferOutputStream::Create(first_capacity_bytes, pool));
  const auto writer = value_of(parquet::arrow::FileWriter::Open(
      *schema, pool, sink, properties.build(), parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  for (std::int64_t first = 0; first < rows;) {
    const auto count = std::min(settings.group_rows, rows - first);
    check(writer->NewRowGroup());
    // One column at a time, since strings take more room once they are spelled out.
    for (int column = 0; column < schema->num_fields(); ++column) {
      const auto batch =
          value_of(arrow::ImportRecordBatch(export_batch(columns.subspan(column, 1), first, count, {}).get(),
                                            arrow::schema(arrow::FieldVector{schema->field(column)})));
      check(writer->WriteColumnChunk(*batch->column(0)));
    }
    first += count;
  }
  check(writer->Close());
  const auto file = value_of(sink->Finish());
  take(std::as_bytes(std::span(file->data(), file->size())));
}

}  // namespace shoal
