// The part of arrow_import.hpp that turns strings into codes.
#include "core/base/fail.hpp"
#include "core/ir/dtype_table.hpp"
#include "storage/tables/arrow_fields.hpp"
#include "storage/tables/arrow_import.hpp"
#include "storage/tables/string_numbering.hpp"

#include <algorithm>
#include <cstring>

namespace shoal {
namespace {

template <class TextAt, class Visit>
void for_each_row(const ArrowRows& rows, const TextAt& text_at, const Visit& visit) {
  const auto* validity = rows.array->null_count == 0 ? nullptr : rows.array->buffers[0];
  for (std::int64_t row = 0; row < rows.count; ++row) {
    const auto index = rows.first + row;
    if (validity == nullptr || arrow_bit(validity, index)) visit(row, text_at(index));
  }
}

template <class Offset>
auto by_offsets(const ArrowArray& array) {
  return [offsets = static_cast<const Offset*>(array.buffers[1]),
          bytes = static_cast<const char*>(array.buffers[2])](std::int64_t index) {
    return std::string_view(bytes + offsets[index], offsets[index + 1] - offsets[index]);
  };
}

auto by_views(const ArrowArray& array) {
  return [&array](std::int64_t index) {
    struct View {
      std::int32_t size_bytes, prefix, buffer, offset;
    } view{};
    constexpr std::int32_t max_inline_bytes = 12;
    const auto* at = static_cast<const char*>(array.buffers[1]) + index * sizeof view;
    std::memcpy(&view, at, sizeof view);
    if (view.size_bytes <= max_inline_bytes) return std::string_view(at + sizeof view.size_bytes, view.size_bytes);
    return std::string_view(static_cast<const char*>(array.buffers[2 + view.buffer]) + view.offset, view.size_bytes);
  };
}

// Calls visit(row, text) for the rows that are not null.
template <class Visit>
void for_each_string(const ArrowRows& rows, const Visit& visit) {
  const std::string_view format = rows.schema->format;
  if (format == "u") for_each_row(rows, by_offsets<std::int32_t>(*rows.array), visit);
  if (format == "U") for_each_row(rows, by_offsets<std::int64_t>(*rows.array), visit);
  if (format == "vu") for_each_row(rows, by_views(*rows.array), visit);
}

void number_strings(const ArrowRows& rows, StringNumbering& numbering, std::int32_t* numbers) {
  if (numbers != nullptr && has_nulls(rows)) std::fill_n(numbers, rows.count, -1);
  for_each_string(rows, [&](std::int64_t row, std::string_view text) {
    const auto number = numbering.number_of(text);
    if (numbers != nullptr) numbers[row] = number;
  });
}

ArrowRows entries_of(const ArrowRows& rows) { return all_rows(*rows.schema->dictionary, *rows.array->dictionary); }

// Batches often share one dictionary, though each has its own struct for it.
bool is_same_array(const ArrowArray& a, const ArrowArray& b) {
  return a.offset == b.offset && a.length == b.length &&
         std::ranges::equal(std::span(a.buffers, std::min<std::int64_t>(a.n_buffers, 3)),
                            std::span(b.buffers, std::min<std::int64_t>(b.n_buffers, 3)));
}

void look_up_indexes(const ArrowRows& rows, std::span<const std::int32_t> table, std::int32_t* numbers) {
  if (has_nulls(rows)) std::fill_n(numbers, rows.count, -1);
  visit_dtype(type_of_format(rows.schema->format).dtype, [&]<class Index>(Index) {
    if constexpr (std::is_integral_v<Index> && !std::is_same_v<Index, bool>) {
      const auto* indexes = static_cast<const Index*>(rows.array->buffers[1]);
      const auto index_at = [=](std::int64_t at) { return indexes[at]; };
      for_each_row(rows, index_at, [&](std::int64_t row, Index index) {
        if (static_cast<std::uint64_t>(index) >= table.size()) {
          fail(Errc::invalid_argument, "the index {} is outside its Arrow dictionary of {} strings", index,
               table.size());
        }
        numbers[row] = table[index];
      });
    } else {
      fail(Errc::invalid_argument, "the indexes of an Arrow dictionary are not integers");
    }
  });
}

}  // namespace

Dictionary encode_strings(std::span<const ArrowRows> pieces, std::int32_t* codes) {
  StringNumbering numbering(StringNumbering::Texts::borrowed);
  const ArrowArray* last_entries = nullptr;
  std::vector<std::int32_t> entry_numbers;
  std::size_t total = 0;
  for (const auto& rows : pieces) {
    auto* numbers = codes == nullptr ? nullptr : codes + total;
    total += rows.count;
    if (rows.schema->dictionary == nullptr) {
      number_strings(rows, numbering, numbers);
      continue;
    }
    const auto entries = entries_of(rows);
    if (last_entries == nullptr || !is_same_array(*last_entries, *entries.array)) {
      entry_numbers.resize(entries.count);
      number_strings(entries, numbering, entry_numbers.data());
      last_entries = entries.array;
    }
    if (numbers != nullptr) look_up_indexes(rows, entry_numbers, numbers);
  }
  auto strings = local_strings_of(numbering.texts());
  if (codes != nullptr) translate_codes({codes, total}, strings.places);
  return std::move(strings.sorted);
}

void translate_codes(std::span<std::int32_t> codes, std::span<const std::int32_t> table) {
  std::int32_t position = 0;
  if (std::ranges::all_of(table, [&](std::int32_t code) { return code == position++; })) return;
  for (auto& code : codes) code = code < 0 ? -1 : table[code];
}

bool has_sorted_categories(const ArrowRows& rows) {
  bool is_sorted = true;
  std::string_view previous;
  for_each_string(entries_of(rows),
                  [&](std::int64_t, std::string_view text) { is_sorted &= std::exchange(previous, text) <= text; });
  return is_sorted;
}

}  // namespace shoal
