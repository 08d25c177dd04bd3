#include "storage/tables/arrow_fields.hpp"

#include "core/base/fail.hpp"
#include "storage/tables/pandas_metadata.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace shoal {
namespace {

constexpr auto number_formats = std::to_array<std::pair<std::string_view, DType>>({
    {"b", DType::boolean},
    {"c", DType::int8},
    {"s", DType::int16},
    {"i", DType::int32},
    {"l", DType::int64},
    {"C", DType::uint8},
    {"S", DType::uint16},
    {"I", DType::uint32},
    {"L", DType::uint64},
    {"e", DType::float16},
    {"f", DType::float32},
    {"g", DType::float64},
});

// By how their formats begin.
constexpr auto other_type_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"n", "null"},
    {"z", "binary"},
    {"Z", "large_binary"},
    {"vz", "binary_view"},
    {"w:", "fixed_size_binary"},
    {"td", "date"},
    {"tt", "time"},
    {"tD", "duration"},
    {"ti", "interval"},
    {"+l", "list"},
    {"+L", "large_list"},
    {"+v", "list_view"},
    {"+w", "fixed_size_list"},
    {"+s", "struct"},
    {"+m", "map"},
    {"+u", "union"},
    {"+r", "run_end_encoded"},
});

std::string name_of_format(std::string_view format) {
  if (format.starts_with("d:")) return fmt::format("decimal({})", format.substr(2));
  for (const auto& [start, name] : other_type_names) {
    if (format.starts_with(start)) return std::string(name);
  }
  const auto type = type_of_format(format);
  return type.kind == ColumnKind::unsupported ? fmt::format("{:?}", format) : to_string(type);
}

// Empty if the key is absent.
std::string_view metadata_value(const ArrowSchema& schema, std::string_view key) {
  const auto* at = schema.metadata;
  if (at == nullptr) return {};
  const auto next_number = [&] {
    std::int32_t number = 0;
    std::memcpy(&number, std::exchange(at, at + sizeof number), sizeof number);
    return number;
  };
  const auto next_text = [&] {
    const auto size_bytes = next_number();
    return std::string_view(std::exchange(at, at + size_bytes), size_bytes);
  };
  for (auto pairs = next_number(); pairs > 0; --pairs) {
    const auto name = next_text();
    if (const auto value = next_text(); name == key) return value;
  }
  return {};
}

ArrowField field_of(const ArrowSchema& schema) {
  ArrowField field{schema.name == nullptr ? "" : schema.name, type_of_format(schema.format),
                   name_of_format(schema.format)};
  if (schema.dictionary != nullptr) {
    const auto& entries = *schema.dictionary;
    field.is_ordered = (schema.flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
    field.arrow_type = fmt::format("{}dictionary of {}", field.is_ordered ? "ordered " : "",
                                   entries.dictionary != nullptr ? "dictionary" : name_of_format(entries.format));
    field.type = type_of_format(entries.format);
    field.type.categorical = true;
    if (field.type.kind != ColumnKind::string) field.type = {.kind = ColumnKind::unsupported};
    // pandas' category that has no values.
    if (entries.format == std::string_view("n")) {
      field.type = {.kind = ColumnKind::string, .dtype = DType::int32, .categorical = true};
    }
  }
  // The stored values of another extension, such as pandas' periods, do not mean what they seem to.
  const auto extension = metadata_value(schema, "ARROW:extension:name");
  if (!extension.empty() && extension != "arrow.json") {
    field.type = {.kind = ColumnKind::unsupported};
    field.arrow_type = fmt::format("extension {:?}", extension);
  }
  return field;
}

}  // namespace

std::vector<ArrowField> fields_of(const ArrowSchema& table) {
  if (table.format != std::string_view("+s")) {
    fail(Errc::invalid_argument, "the Arrow data is one column of {}, not a table", name_of_format(table.format));
  }
  std::vector<ArrowField> fields;
  fields.reserve(table.n_children);
  for (const auto* child : std::span(table.children, table.n_children)) fields.push_back(field_of(*child));
  apply_pandas_metadata(metadata_value(table, "pandas"), fields);
  return fields;
}

ColumnType type_of_format(std::string_view format) {
  for (const auto& [letter, dtype] : number_formats) {
    if (format == letter) return {.dtype = dtype};
  }
  if (format == "n") return {};
  if (format == "u" || format == "U" || format == "vu") return {.kind = ColumnKind::string, .dtype = DType::int32};
  if (format == "tdD" || format == "tdm") {
    return {.kind = ColumnKind::timestamp, .dtype = DType::int64, .unit = TimeUnit::ms};
  }
  if (format.size() >= 4 && format.starts_with("ts") && format[3] == ':') {
    if (const auto unit = arrow_time_units.find(format[2]); unit != std::string_view::npos) {
      return {.kind = ColumnKind::timestamp,
              .dtype = DType::int64,
              .unit = static_cast<TimeUnit>(unit),
              .timezone = std::string(format.substr(4))};
    }
  }
  return {.kind = ColumnKind::unsupported};
}

std::string_view format_of(DType dtype) {
  const auto* found = std::ranges::find(number_formats, dtype, &std::pair<std::string_view, DType>::second);
  return found == number_formats.end() ? "" : found->first;
}

}  // namespace shoal
