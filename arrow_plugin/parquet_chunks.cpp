// Arrow decodes the pages of a column chunk, a batch at a time, and these functions put the values in their column.
#include "arrow_plugin/chunk_reader.hpp"
#include "arrow_plugin/status.hpp"
#include "core/ir/dtype_table.hpp"

#include <arrow/io/buffered.h>
#include <arrow/io/memory.h>
#include <arrow/util/utf8.h>
#include <parquet/column_page.h>
#include <parquet/encoding.h>

#include <cstring>

namespace shoal {
namespace {

using parquet::Type;

constexpr std::int64_t window_bytes = 4 << 20;

class RangeStream final : public arrow::io::InputStream {
 public:
  RangeStream(const TableFile& file, ByteRange range) : file_(file), range_(range) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Result<std::int64_t> Read(std::int64_t most_bytes, void* into) override {
    const auto count = std::min(most_bytes, range_.length - position_);
    file_.read(range_.offset + position_, Bytes(static_cast<std::byte*>(into), count));
    position_ += count;
    return count;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t most_bytes) override {
    std::shared_ptr<arrow::Buffer> buffer =
        value_of(arrow::AllocateBuffer(std::min(most_bytes, range_.length - position_), arrow::system_memory_pool()));
    value_of(Read(buffer->size(), buffer->mutable_data()));
    return buffer;
  }

 private:
  const TableFile& file_;
  ByteRange range_;
  std::int64_t position_ = 0;
};

template <class Physical, class Target, class Convert>
void decode_as(const ChunkRows& rows, const ChunkBytes& bytes, const ColumnTarget& target, const Convert& convert) {
  std::array<typename Physical::c_type, parquet_batch_rows> stored;
  Target missing{};
  if constexpr (!std::is_integral_v<Target>) missing = Target(std::numeric_limits<float>::quiet_NaN());
  const auto read = [&](auto& reader, std::int64_t count, std::int16_t* levels, std::int64_t* present) {
    return reader.ReadBatch(count, levels, nullptr, stored.data(), present);
  };
  const auto take = [&](std::int64_t first, std::int64_t count, std::int64_t present, const BatchLevels& levels) {
    auto* values = reinterpret_cast<Target*>(target.values) + first;
    std::transform(stored.begin(), stored.begin() + present, values, convert);
    spread(values, count, present, levels, missing);
    if (target.is_valid == nullptr) {
      if (present < count && std::is_integral_v<Target>)
        fail(Errc::invalid_argument, "it has nulls, although its statistics say that it has none");
    } else if (present == count) {
      std::memset(target.is_valid + first, 1, count);
    } else {
      std::copy_n(levels.begin(), count, reinterpret_cast<bool*>(target.is_valid) + first);
    }
  };
  ChunkReader<Physical>(rows, bytes).for_each_batch(read, take);
}

// `Number` is what a stored value means.
template <class Physical, class Number>
void decode_numbers(const ChunkRows& rows, const ChunkBytes& bytes, const ColumnTarget& target) {
  visit_built_in(target.dtype, [&]<class Target>(Target) {
    constexpr bool holds =
        std::is_floating_point_v<Target> || (std::is_integral_v<Number> && sizeof(Target) >= sizeof(Number));
    constexpr bool was_widened = std::is_same_v<Physical, parquet::Int32Type> && !std::is_same_v<Target, bool>;
    if constexpr (holds || was_widened) {
      decode_as<Physical, Target>(rows, bytes, target, [](const auto& stored) {
        Number number{};
        if constexpr (std::is_same_v<Number, Float16>) {
          std::memcpy(&number, stored.ptr, sizeof number);
        } else {
          number = static_cast<Number>(stored);
        }
        return static_cast<Target>(number);
      });
    } else {
      refuse_unexpected_dtype(target.dtype);
    }
  });
}

void decode_unscaled(const ChunkRows& rows, const ChunkBytes& bytes, const ColumnTarget& target) {
  const bool is_unsigned = rows.leaf.is_unsigned != 0;
  switch (rows.leaf.physical_type) {
    case Type::BOOLEAN:
      require_of_call(target.dtype == DType::boolean);
      return decode_as<parquet::BooleanType, bool>(rows, bytes, target, std::identity());
    case Type::INT32:
      return is_unsigned ? decode_numbers<parquet::Int32Type, std::uint32_t>(rows, bytes, target)
                         : decode_numbers<parquet::Int32Type, std::int32_t>(rows, bytes, target);
    case Type::INT64:
      return is_unsigned ? decode_numbers<parquet::Int64Type, std::uint64_t>(rows, bytes, target)
                         : decode_numbers<parquet::Int64Type, std::int64_t>(rows, bytes, target);
    case Type::FLOAT:
      return decode_numbers<parquet::FloatType, float>(rows, bytes, target);
    case Type::DOUBLE:
      return decode_numbers<parquet::DoubleType, double>(rows, bytes, target);
    case Type::FIXED_LEN_BYTE_ARRAY:
      if (target.dtype != DType::float16) return decode_numbers<parquet::FLBAType, Float16>(rows, bytes, target);
      return decode_as<parquet::FLBAType, Float16>(rows, bytes, target, [](const parquet::FLBA& stored) {
        return std::bit_cast<Float16>(std::array{stored.ptr[0], stored.ptr[1]});
      });
    default:
      require_of_call(false);
  }
}

// Returns false if a time wraps around, as it does in Arrow's own reader.
bool decode_int96(const ChunkRows& rows, const ChunkBytes& bytes, const ColumnTarget& target) {
  const auto tick_ns = rows.leaf.int96_tick_ns;
  require_of_call(target.dtype == DType::int64 && tick_ns > 0);
  const auto day_ticks = parquet::kNanosecondsPerDay / tick_ns;
  bool all_fit = true;
  decode_as<parquet::Int96Type, std::int64_t>(rows, bytes, target, [&](const parquet::Int96& stored) {
    __extension__ using Wide = __int128;
    const auto [days, nanoseconds] = parquet::DecodeInt96Timestamp(stored);
    const auto ticks = Wide{static_cast<std::int64_t>(days)} * day_ticks + nanoseconds / tick_ns;
    all_fit &= ticks == static_cast<std::int64_t>(ticks);
    return static_cast<std::int64_t>(ticks);
  });
  return all_fit;
}

std::string_view text_of(const parquet::ByteArray& stored) {
  return {reinterpret_cast<const char*>(stored.ptr), stored.len};
}

// The codes may be null.
void number_strings(const ChunkRows& rows, const ChunkBytes& bytes, StringNumbering& numbering, std::int32_t* codes) {
  std::array<parquet::ByteArray, parquet_batch_rows> stored;
  const auto read = [&](auto& reader, std::int64_t count, std::int16_t* levels, std::int64_t* present) {
    return reader.ReadBatch(count, levels, nullptr, stored.data(), present);
  };
  const auto take = [&](std::int64_t first, std::int64_t count, std::int64_t present, const BatchLevels& levels) {
    for (std::int64_t index = 0; index < present; ++index) {
      const auto code = numbering.number_of(text_of(stored[index]));
      if (codes != nullptr) codes[first + index] = code;
    }
    if (codes != nullptr) spread(codes + first, count, present, levels, -1);
  };
  ChunkReader<parquet::ByteArrayType>(rows, bytes).for_each_batch(read, take);
}

std::int32_t copy_dictionary_indexes(const ChunkRows& rows, const ChunkBytes& bytes, std::int32_t* codes) {
  std::int32_t entries = 0;
  auto* next = codes;
  const auto read = [&](auto& reader, std::int64_t count, std::int16_t* levels, std::int64_t* present) {
    const parquet::ByteArray* dictionary = nullptr;
    return reader.ReadBatchWithDictionary(count, levels, nullptr, next, present, &dictionary, &entries);
  };
  const auto take = [&](std::int64_t /*first*/, std::int64_t count, std::int64_t present, const BatchLevels& levels) {
    std::uint32_t largest = 0;
    for (const auto code : std::span(next, present)) largest = std::max(largest, static_cast<std::uint32_t>(code));
    if (present > 0 && largest >= static_cast<std::uint32_t>(entries))
      fail(Errc::invalid_argument, "it refers to entry {} of a dictionary of {}", largest, entries);
    spread(std::exchange(next, next + count), count, present, levels, -1);
  };
  ChunkReader<parquet::ByteArrayType>(rows, bytes).for_each_batch(read, take);
  return entries;
}

void append_dictionary_page(const ChunkRows& rows, const ChunkBytes& bytes, StringNumbering& strings) {
  const auto descriptor = descriptor_of(rows.leaf);
  const auto pages = open_pages(rows.chunk, bytes, descriptor);
  const auto page = std::dynamic_pointer_cast<parquet::DictionaryPage>(pages->NextPage());
  if (!page) fail(Errc::invalid_argument, "its dictionary page is missing");
  const auto decoder = parquet::MakeTypedDecoder<parquet::ByteArrayType>(parquet::Encoding::PLAIN, &descriptor,
                                                                         arrow::system_memory_pool());
  decoder->SetData(page->num_values(), page->data(), page->size());
  for (auto left = page->num_values(); left > 0; --left) {
    parquet::ByteArray entry;
    if (decoder->Decode(&entry, 1) != 1) refuse_short_chunk();
    strings.append(text_of(entry));
  }
}

}  // namespace

parquet::ColumnDescriptor descriptor_of(const ParquetLeaf& leaf) {
  require_of_call(leaf.physical_type >= 0 && leaf.physical_type <= Type::FIXED_LEN_BYTE_ARRAY);
  const bool is_optional = leaf.is_optional != 0;
  const auto node = parquet::schema::PrimitiveNode::Make(
      "", is_optional ? parquet::Repetition::OPTIONAL : parquet::Repetition::REQUIRED,
      static_cast<Type::type>(leaf.physical_type), parquet::ConvertedType::NONE,
      leaf.physical_type == Type::FIXED_LEN_BYTE_ARRAY ? 2 : -1);
  return {node, static_cast<std::int16_t>(is_optional), 0};
}

std::unique_ptr<parquet::PageReader> open_pages(const ColumnChunk& chunk, const ChunkBytes& bytes,
                                                const parquet::ColumnDescriptor& descriptor) {
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.set_page_checksum_verification(chunk.verifies_checksums != 0);
  std::shared_ptr<arrow::io::InputStream> stream;
  if (bytes.at_hand.empty()) {
    stream = value_of(arrow::io::BufferedInputStream::Create(window_bytes, properties.memory_pool(),
                                                             std::make_shared<RangeStream>(bytes.file, chunk.bytes),
                                                             chunk.bytes.length));
  } else {
    stream =
        std::make_shared<arrow::io::BufferReader>(arrow::Buffer::Wrap(bytes.at_hand.data(), std::ssize(bytes.at_hand)));
  }
  return parquet::PageReader::Open(stream, chunk.rows, static_cast<arrow::Compression::type>(chunk.codec), properties,
                                   descriptor, chunk.is_always_compressed != 0);
}

void refuse_short_chunk() { fail(Errc::invalid_argument, "its pages have fewer values than its row group has rows"); }

bool shoal_decode_parquet_values(const ChunkRows& rows, const ChunkBytes& bytes, const ColumnTarget& target) {
  bool all_fit = true;
  if (rows.leaf.physical_type == Type::INT96) {
    all_fit = decode_int96(rows, bytes, target);
  } else {
    decode_unscaled(rows, bytes, target);
  }
  if (rows.leaf.scale == 1) return all_fit;
  require_of_call(target.dtype == DType::int64);
  for (auto& ticks : std::span(reinterpret_cast<std::int64_t*>(target.values), rows.count)) {
    if (__builtin_mul_overflow(ticks, rows.leaf.scale, &ticks))
      fail(Errc::invalid_argument, "it has a time that the finer unit of another file cannot hold");
  }
  return all_fit;
}

std::int32_t shoal_decode_parquet_codes(const ChunkRows& rows, const ChunkBytes& bytes, std::int32_t* codes) {
  require_of_call(rows.leaf.physical_type == Type::BYTE_ARRAY);
  if (rows.chunk.dictionary_bytes > 0) return copy_dictionary_indexes(rows, bytes, codes);
  StringNumbering numbering(StringNumbering::Texts::unwanted);
  number_strings(rows, bytes, numbering, codes);
  return numbering.count();
}

void shoal_decode_parquet_strings(const ChunkRows& rows, const ChunkBytes& bytes, StringNumbering& strings) {
  if (rows.chunk.dictionary_bytes > 0) {
    append_dictionary_page(rows, bytes, strings);
  } else {
    number_strings(rows, bytes, strings, nullptr);
  }
  arrow::util::InitializeUTF8();
  for (const auto text : strings.texts()) {
    if (!arrow::util::ValidateUTF8(text)) fail(Errc::invalid_argument, "{:?} is not valid UTF-8", text.substr(0, 60));
  }
}

}  // namespace shoal
