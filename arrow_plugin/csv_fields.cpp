#include "arrow_plugin/status.hpp"
#include "storage/csv/csv_arrow.hpp"

#include <arrow/csv/parser.h>
#include <arrow/memory_pool.h>
#include <arrow/util/utf8.h>
#include <arrow/util/value_parsing.h>

#include <array>

namespace shoal {

bool shoal_split_csv(std::string_view text, char separator, char quote, std::int32_t rows, std::int32_t columns,
                     const std::function<void(const FieldsOf&)>& use) {
  auto options = arrow::csv::ParseOptions::Defaults();
  options.delimiter = separator;
  options.quoting = quote != 0 && text.find(quote) != std::string_view::npos;  // it parses faster without
  options.quote_char = quote;
  options.newlines_in_values = true;
  options.ignore_empty_lines = false;
  arrow::csv::BlockParser parser(arrow::system_memory_pool(), options, columns, -1, rows);
  std::uint32_t parsed_bytes = 0;
  const auto status = parser.ParseFinal(text, &parsed_bytes);
  if (status.IsInvalid()) return false;
  check(status);
  if (parser.num_rows() != rows || parsed_bytes != text.size()) return false;
  std::vector<std::string_view> fields(rows);
  use([&](std::size_t column) {
    auto* next = fields.data();
    check(parser.VisitColumn(static_cast<std::int32_t>(column),
                             [&](const std::uint8_t* data, std::uint32_t size_bytes, auto...) {
                               *next++ = {reinterpret_cast<const char*>(data), size_bytes};
                               return arrow::Status::OK();
                             }));
    return std::span<const std::string_view>(fields);
  });
  return true;
}

bool shoal_is_utf8(std::string_view text) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(text);
}

void shoal_parse_iso_time(std::string_view text, TimeUnit unit, IsoTime& time) {
  constexpr std::array units{arrow::TimeUnit::SECOND, arrow::TimeUnit::MILLI, arrow::TimeUnit::MICRO,
                             arrow::TimeUnit::NANO};
  time = {};
  time.is_valid = arrow::internal::ParseTimestampISO8601(text.data(), text.size(), units[static_cast<int>(unit)],
                                                         &time.ticks, &time.has_offset);
}

}  // namespace shoal
