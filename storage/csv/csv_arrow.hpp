// What Apache Arrow does for CSV, in arrow_plugin/csv_fields.cpp.
#pragma once

#include <shoal/column_type.hpp>

#include <functional>
#include <span>

namespace shoal {

// The fields of one column, without their quotes. They last until the next call.
using FieldsOf = std::function<std::span<const std::string_view>(std::size_t column)>;

struct IsoTime {
  bool is_valid = false;
  bool has_offset = false;
  std::int64_t ticks = 0;
};

extern "C" {

// Each row ends with a line break, and a quote of zero is none. Returns false, and does not call `use`, unless every
// row has `columns` fields.
bool shoal_split_csv(std::string_view text, char separator, char quote, std::int32_t rows, std::int32_t columns,
                     const std::function<void(const FieldsOf&)>& use);
bool shoal_is_utf8(std::string_view text);
// Not valid either if the unit cannot hold the time exactly.
void shoal_parse_iso_time(std::string_view text, TimeUnit unit, IsoTime& time);
}

}  // namespace shoal
