#include "storage/tables/arrow_export.hpp"

#include "core/base/fail.hpp"
#include "core/ir/dtype_table.hpp"
#include "core/os/host_memory.hpp"
#include "storage/tables/arrow_fields.hpp"
#include "storage/tables/pandas_metadata.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace shoal {
namespace {

// What an exported struct points to. A consumer may move a child out, and release it after its parent.
template <class Struct>
struct Exported {
  std::vector<ArrowOwner<Struct>> children{};
  std::vector<Struct*> child_pointers{};
  ArrowOwner<Struct> dictionary{};
};

struct SchemaParts : Exported<ArrowSchema> {
  std::string format{}, name{}, metadata{};
};

struct ArrayParts : Exported<ArrowArray> {
  std::array<const void*, 3> buffers{};
  std::vector<std::shared_ptr<const void>> owners{};

  template <class T>
  T* allocate(int buffer, std::int64_t count) {
    const auto memory = allocate_host(std::max<std::int64_t>(count, 1) * std::int64_t{sizeof(T)});
    owners.push_back(memory);
    buffers[buffer] = memory.get();
    return reinterpret_cast<T*>(memory.get());
  }
};

template <class Struct, class Parts>
ArrowOwner<Struct> owning(Struct filled, std::unique_ptr<Parts> parts) {
  for (auto& child : parts->children) parts->child_pointers.push_back(child.get());
  filled.n_children = std::ssize(parts->children);
  filled.children = parts->child_pointers.data();
  filled.dictionary = parts->dictionary ? parts->dictionary.get() : nullptr;
  filled.private_data = parts.release();
  filled.release = [](Struct* released) {
    delete static_cast<Parts*>(released->private_data);
    released->release = nullptr;
  };
  return ArrowOwner<Struct>(&filled);
}

OwnedSchema schema_of(SchemaParts described, std::int64_t flags = ARROW_FLAG_NULLABLE) {
  auto parts = std::make_unique<SchemaParts>(std::move(described));
  ArrowSchema schema{};
  schema.format = parts->format.c_str();
  schema.name = parts->name.c_str();
  schema.metadata = parts->metadata.empty() ? nullptr : parts->metadata.data();
  schema.flags = flags;
  return owning(schema, std::move(parts));
}

OwnedBatch array_of(ArrayParts described, int buffers, std::int64_t rows, std::int64_t nulls = 0) {
  auto parts = std::make_unique<ArrayParts>(std::move(described));
  ArrowArray array{};
  array.length = rows;
  array.null_count = nulls;
  array.n_buffers = buffers;
  array.buffers = parts->buffers.data();
  return owning(array, std::move(parts));
}

OwnedSchema column_schema(const ColumnView& column) {
  const auto& type = column.type;
  SchemaParts parts{{}, std::string(format_of(type.dtype)), column.name};
  if (type.kind == ColumnKind::unsupported || parts.format.empty()) {
    fail(Errc::invalid_argument, "column {:?} is {}, which Arrow has no type for; convert it or drop it", column.name,
         to_string(type));
  }
  if (column.name.find('\0') != std::string::npos) {
    fail(Errc::invalid_argument, "Arrow cannot name a column {:?}, since that has a NUL; rename it", column.name);
  }
  if (type.kind == ColumnKind::timestamp) {
    parts.format = fmt::format("ts{}:{}", arrow_time_units[static_cast<int>(type.unit)], type.timezone);
  } else if (type.kind == ColumnKind::string && type.categorical) {
    parts.dictionary = schema_of({{}, "U"});
  } else if (type.kind == ColumnKind::string) {
    parts.format = "U";
  }
  return schema_of(std::move(parts));
}

std::string one_metadata_pair(std::string_view key, std::string_view value) {
  const auto word = [](std::size_t number) {
    const auto bytes = std::bit_cast<std::array<char, 4>>(static_cast<std::int32_t>(number));
    return std::string(bytes.begin(), bytes.end());
  };
  return fmt::format("{}{}{}{}{}", word(1), word(key.size()), key, word(value.size()), value);
}

// Gives the number of clear bits.
template <class BitAt>
std::int64_t pack_bits(ArrayParts& parts, int buffer, std::int64_t count, const BitAt& bit_at) {
  auto* words = parts.allocate<std::uint64_t>(buffer, (count + 63) / 64);
  auto clear = count;
  for (std::int64_t first = 0; first < count; first += 64) {
    std::array<std::uint8_t, 64> bools{};
    for (std::int64_t i = 0, end = std::min<std::int64_t>(64, count - first); i < end; ++i) {
      bools[i] = bit_at(first + i);
    }
    // The product gathers the low bits of eight bytes in its top byte.
    std::uint64_t word = 0;
    for (const auto eight : std::bit_cast<std::array<std::uint64_t, 8>>(bools)) {
      word = word >> 8 | (eight * 0x0102040810204080 & 0xff00000000000000);
    }
    words[first / 64] = word;
    clear -= std::popcount(word);
  }
  return clear;
}

// Gives the number of nulls.
std::int64_t pack_validity(ArrayParts& parts, const ColumnView& column, std::int64_t first, std::int64_t count) {
  const auto pack = [&]<class T>(const std::byte* values, T, auto is_present) {
    const auto* from = reinterpret_cast<const T*>(values) + first;
    return pack_bits(parts, 0, count, [=](std::int64_t row) { return is_present(from[row]); });
  };
  const auto is_number = [](auto value) { return !std::isnan(value); };
  if (column.type.kind == ColumnKind::string) {
    return pack(column.values, std::int32_t{}, [](std::int32_t code) { return code >= 0; });
  }
  if (column.type.dtype == DType::float64) return pack(column.values, double{}, is_number);
  if (column.type.dtype == DType::float32) return pack(column.values, float{}, is_number);
  if (column.type.dtype == DType::float16) {
    return pack(column.values, math::Half{}, [](math::Half value) { return !std::isnan(math::widen(value)); });
  }
  if (column.is_valid == nullptr) return 0;
  return pack(column.is_valid, std::byte{}, [](std::byte is_valid) { return is_valid != std::byte{}; });
}

void spell_out(ArrayParts& parts, std::span<const std::int32_t> codes, const Dictionary& dictionary) {
  const auto* starts = dictionary.offsets().data();
  auto* offsets = parts.allocate<std::int64_t>(1, std::ssize(codes) + 1);
  offsets[0] = 0;
  for (std::size_t row = 0; row < codes.size(); ++row) {
    offsets[row + 1] = offsets[row] + (codes[row] < 0 ? 0 : starts[codes[row] + 1] - starts[codes[row]]);
  }
  auto* bytes = parts.allocate<char>(2, offsets[codes.size()]);
  for (std::size_t row = 0; row < codes.size(); ++row) {
    if (codes[row] < 0) continue;
    std::memcpy(bytes + offsets[row], dictionary.bytes().data() + starts[codes[row]], offsets[row + 1] - offsets[row]);
  }
}

OwnedBatch column_array(const ColumnView& column, std::int64_t first, std::int64_t count,
                        const std::shared_ptr<const void>& owner) {
  const auto* values = column.values + first * item_bytes(column.type.dtype);
  ArrayParts parts{{}, {nullptr, values}, {owner}};
  const auto nulls = pack_validity(parts, column, first, count);
  if (nulls == 0) parts = {{}, {nullptr, values}, {owner}};
  if (column.type.dtype == DType::boolean) {
    pack_bits(parts, 1, count, [=](std::int64_t row) { return values[row] != std::byte{}; });
  } else if (column.type.kind == ColumnKind::string) {
    const auto& dictionary = *column.dictionary;
    if (!column.type.categorical) {
      spell_out(parts, {reinterpret_cast<const std::int32_t*>(values), static_cast<std::size_t>(count)}, dictionary);
      return array_of(std::move(parts), 3, count, nulls);
    }
    parts.dictionary = array_of({{}, {nullptr, dictionary.offsets().data(), dictionary.bytes().data()}, {owner}}, 3,
                                dictionary.size());
  }
  return array_of(std::move(parts), 2, count, nulls);
}

}  // namespace

OwnedSchema export_schema(std::span<const ColumnView> columns) {
  SchemaParts parts{{}, "+s"};
  for (const auto& column : columns) parts.children.push_back(column_schema(column));
  if (const auto json = pandas_metadata_of(columns); !json.empty()) parts.metadata = one_metadata_pair("pandas", json);
  return schema_of(std::move(parts), 0);
}

OwnedBatch export_batch(std::span<const ColumnView> columns, std::int64_t first, std::int64_t count,
                        const std::shared_ptr<const void>& owner) {
  ArrayParts parts;
  for (const auto& column : columns) parts.children.push_back(column_array(column, first, count, owner));
  return array_of(std::move(parts), 1, count);
}

}  // namespace shoal
