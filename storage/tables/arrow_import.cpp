#include "storage/tables/arrow_import.hpp"

#include "core/base/fail.hpp"
#include "core/ir/dtype_table.hpp"
#include "storage/tables/arrow_fields.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace shoal {
namespace {

constexpr std::int64_t ms_per_day = 86'400'000;

bool is_null_type(const ArrowSchema& schema) { return schema.format == std::string_view("n"); }

// Null if no row is null.
const void* validity_of(const ArrowArray& array) { return array.null_count == 0 ? nullptr : array.buffers[0]; }

// Calls `visit` with each row whose bit is clear, until it returns false. Says whether it never did.
template <class Visit>
bool all_nulls(const ArrowRows& rows, const Visit& visit) {
  const auto* bitmap = static_cast<const std::byte*>(validity_of(*rows.array));
  if (bitmap == nullptr) return true;
  for (std::int64_t row = 0; row < rows.count;) {
    const auto bit = rows.first + row;
    if (bit % 8 != 0 || rows.count - row < 64) {
      if (!arrow_bit(bitmap, bit) && !visit(row)) return false;
      ++row;
      continue;
    }
    std::uint64_t word = 0;
    std::memcpy(&word, bitmap + bit / 8, sizeof word);
    for (word = ~word; word != 0; word &= word - 1) {
      if (!visit(row + std::countr_zero(word))) return false;
    }
    row += 64;
  }
  return true;
}

template <class T>
void fill_nulls(const ArrowRows& rows, std::byte* values, T filler) {
  all_nulls(rows, [&](std::int64_t row) {
    std::memcpy(values + row * sizeof(T), &filler, sizeof(T));
    return true;
  });
}

void unpack_bits(const void* bitmap, std::int64_t first, std::int64_t count, std::byte* into) {
  for (std::int64_t row = 0; row < count;) {
    if ((first + row) % 8 != 0 || count - row < 8) {
      into[row] = static_cast<std::byte>(arrow_bit(bitmap, first + row));
      ++row;
      continue;
    }
    // Byte k of the product keeps bit k, and the addition carries that bit to the byte's top.
    const std::uint64_t bits = static_cast<const std::uint8_t*>(bitmap)[(first + row) / 8];
    const auto kept = bits * 0x0101010101010101 & 0x8040201008040201;
    const std::uint64_t bools = (kept + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101;
    std::memcpy(into + row, &bools, sizeof bools);
    row += 8;
  }
}

[[noreturn]] void refuse_array(const ArrowSchema& schema) {
  fail(Errc::invalid_argument, "the Arrow array of column {:?} does not match its schema",
       std::string_view(schema.name == nullptr ? "" : schema.name));
}

}  // namespace

ArrowRows all_rows(const ArrowSchema& schema, const ArrowArray& array) {
  const auto kind = type_of_format(schema.format).kind;
  const auto buffers = kind == ColumnKind::unsupported || is_null_type(schema) ? 0 : kind == ColumnKind::string ? 3 : 2;
  if (array.length < 0 || array.offset < 0 || array.n_buffers < buffers ||
      (buffers > 0 && array.length > 0 && array.buffers[1] == nullptr) ||
      (schema.dictionary == nullptr) != (array.dictionary == nullptr)) {
    refuse_array(schema);
  }
  return {&schema, &array, array.offset, array.length};
}

ArrowRows batch_column(const ArrowSchema& table, const ArrowArray& batch, std::size_t column) {
  if (batch.n_children != table.n_children || batch.length < 0 || batch.offset < 0) {
    fail(Errc::invalid_argument, "an Arrow batch of {} columns and {} rows does not match its schema of {} columns",
         batch.n_children, batch.length, table.n_children);
  }
  if (batch.n_buffers > 0 && has_nulls({&table, &batch, batch.offset, batch.length})) {
    fail(Errc::invalid_argument, "the Arrow data has rows that are null as a whole, so it is not a table");
  }
  const auto rows = all_rows(*table.children[column], *batch.children[column]);
  if (rows.count - batch.offset < batch.length) refuse_array(*rows.schema);
  return rows.slice(batch.offset, batch.length);
}

bool has_nulls(const ArrowRows& rows) {
  if (is_null_type(*rows.schema)) return rows.count > 0;
  return !all_nulls(rows, [](std::int64_t) { return false; });
}

void copy_validity(const ArrowRows& rows, std::byte* into) {
  const bool has_values = !is_null_type(*rows.schema);
  if (const auto* bitmap = has_values ? validity_of(*rows.array) : nullptr) {
    unpack_bits(bitmap, rows.first, rows.count, into);
  } else {
    std::fill_n(into, rows.count, static_cast<std::byte>(has_values));
  }
}

void copy_values(const ArrowRows& rows, std::byte* into) {
  if (rows.count == 0) return;
  if (is_null_type(*rows.schema)) {
    std::fill_n(reinterpret_cast<double*>(into), rows.count, std::numeric_limits<double>::quiet_NaN());
    return;
  }
  const auto dtype = type_of_format(rows.schema->format).dtype;
  const auto* from = static_cast<const std::byte*>(rows.array->buffers[1]);
  if (dtype == DType::boolean) {
    unpack_bits(from, rows.first, rows.count, into);
  } else if (rows.schema->format == std::string_view("tdD")) {
    const auto* days = reinterpret_cast<const std::int32_t*>(from) + rows.first;
    std::transform(days, days + rows.count, reinterpret_cast<std::int64_t*>(into),
                   [](std::int32_t day) { return day * ms_per_day; });
  } else {
    std::memcpy(into, from + rows.first * item_bytes(dtype), rows.count * item_bytes(dtype));
  }
  visit_dtype(dtype, [&]<class T>(T zero) {
    if constexpr (std::is_same_v<T, math::Half>) {
      fill_nulls(rows, into, math::narrow<T>(std::numeric_limits<float>::quiet_NaN()));
    } else if constexpr (std::is_floating_point_v<T>) {
      fill_nulls(rows, into, std::numeric_limits<T>::quiet_NaN());
    } else if constexpr (std::is_integral_v<T>) {
      fill_nulls(rows, into, zero);
    }
  });
}

}  // namespace shoal
