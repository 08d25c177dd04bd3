// From Arrow's arrays to the layout of a column. The type of the rows must be one that fields_of() supports.
#pragma once

#include "core/base/dictionary.hpp"
#include "storage/tables/arrow_abi.hpp"

#include <cstddef>

namespace shoal {

// Some rows of an array, which it borrows.
struct ArrowRows {
  const ArrowSchema* schema = nullptr;
  const ArrowArray* array = nullptr;
  std::int64_t first = 0;  // in the buffers, so it includes the array's offset
  std::int64_t count = 0;

  ArrowRows slice(std::int64_t skipped, std::int64_t rows) const { return {schema, array, first + skipped, rows}; }
};

// These throw if the array does not have the buffers, the children or the length that its schema calls for.
ArrowRows all_rows(const ArrowSchema& schema, const ArrowArray& array);
ArrowRows batch_column(const ArrowSchema& table, const ArrowArray& batch, std::size_t column);

bool has_nulls(const ArrowRows& rows);
// Writes a bool for each row.
void copy_validity(const ArrowRows& rows, std::byte* into);
// Of numbers, bools or timestamps, in the dtype of their field. A null becomes NaN among floats, and otherwise zero.
void copy_values(const ArrowRows& rows, std::byte* into);

// The distinct strings of all the pieces, and with them the unused entries of Arrow's dictionaries. Unless `codes` is
// null, it gets a code for each row of each piece in turn, which is -1 for a null.
Dictionary encode_strings(std::span<const ArrowRows> pieces, std::int32_t* codes);
// Replaces each code but -1 with its entry in the table, such as Dictionary::codes_in() gives.
void translate_codes(std::span<std::int32_t> codes, std::span<const std::int32_t> table);
// Whether the entries of the rows' Arrow dictionary ascend.
bool has_sorted_categories(const ArrowRows& rows);

// Whether bit `index` of an Arrow bitmap is set.
inline bool arrow_bit(const void* bitmap, std::int64_t index) {
  return (static_cast<const std::uint8_t*>(bitmap)[index >> 3] >> (index & 7) & 1) != 0;
}

}  // namespace shoal
