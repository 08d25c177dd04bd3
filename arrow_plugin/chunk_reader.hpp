#pragma once

#include "storage/tables/parquet_format.hpp"

#include <arrow/memory_pool.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <array>

namespace shoal {

// A batch of rows stays in the cache between its decoding and its conversion.
inline constexpr std::int64_t parquet_batch_rows = 4096;

// Whether each row of a batch has a value.
using BatchLevels = std::array<std::int16_t, parquet_batch_rows>;

parquet::ColumnDescriptor descriptor_of(const ParquetLeaf& leaf);
// The descriptor must outlive the reader.
std::unique_ptr<parquet::PageReader> open_pages(const ColumnChunk& chunk, const ChunkBytes& bytes,
                                                const parquet::ColumnDescriptor& descriptor);

[[noreturn]] void refuse_short_chunk();

// Arrow's reader of a column chunk, at the first of the wanted rows. It starts no thread.
template <class Physical>
class ChunkReader {
 public:
  ChunkReader(const ChunkRows& rows, const ChunkBytes& bytes)
      : descriptor_(descriptor_of(rows.leaf)), count_(rows.count), to_skip_(rows.skipped) {
    auto pages = open_pages(rows.chunk, bytes, descriptor_);
    // A page before the wanted rows is not decompressed.
    pages->set_data_page_filter([this](const parquet::DataPageStats& page) {
      if (page.num_values > to_skip_) return false;
      to_skip_ -= page.num_values;
      return true;
    });
    reader_ = std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(
        parquet::ColumnReader::Make(&descriptor_, std::move(pages), arrow::system_memory_pool()));
    if (!reader_->HasNext()) refuse_short_chunk();
    const auto within_page = std::exchange(to_skip_, 0);
    if (within_page > 0 && reader_->Skip(within_page) != within_page) refuse_short_chunk();
  }
  ChunkReader(const ChunkReader&) = delete;
  ChunkReader& operator=(const ChunkReader&) = delete;

  // `read(reader, rows, levels, &present)` decodes the values of up to so many rows, and returns the rows. Then
  // `take(first, rows, present, levels)` gets them. The levels are set only if some rows have no value.
  void for_each_batch(const auto& read, const auto& take) {
    BatchLevels levels{};
    for (std::int64_t first = 0; first < count_;) {
      std::int64_t present = 0;
      const std::int64_t rows = read(*reader_, std::min(parquet_batch_rows, count_ - first), levels.data(), &present);
      if (rows <= 0) refuse_short_chunk();
      if (present < rows && (std::count(levels.begin(), levels.begin() + rows, 1) != present ||
                             std::count(levels.begin(), levels.begin() + rows, 0) != rows - present)) {
        refuse_short_chunk();
      }
      take(first, rows, present, levels);
      first += rows;
    }
  }

 private:
  parquet::ColumnDescriptor descriptor_;
  std::int64_t count_;
  std::int64_t to_skip_;
  std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;
};

// Moves the values that are present, which come first, to their rows.
template <class T>
void spread(T* values, std::int64_t rows, std::int64_t present, const BatchLevels& levels, T missing) {
  for (auto row = rows; row-- > present;) {
    present -= levels[row];
    values[row] = levels[row] != 0 ? values[present] : missing;
  }
}

}  // namespace shoal
