#include "storage/tables/pandas_metadata.hpp"

#include "core/ir/dtype_table.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace shoal {
namespace {

using nlohmann::json;

std::string text_at(const json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

bool is_nullable_dtype(std::string_view name) {
  return name.starts_with("Int") || name.starts_with("UInt") || name.starts_with("Float") || name == "boolean" ||
         name == "string" || name.ends_with("[pyarrow]");
}

std::string nullable_name(DType dtype) {
  if (dtype == DType::boolean) return "boolean";
  if (dtype == DType::float16) return "float16";  // pandas has no nullable one
  const auto* kind = is_float(dtype) ? "Float" : is_signed_integer(dtype) ? "Int" : "UInt";
  return fmt::format("{}{}", kind, 8 * item_bytes(dtype));
}

json described(const ColumnView& column) {
  const auto& type = column.type;
  const bool is_nullable = type.missing == MissingAs::na;
  std::string pandas_type(to_string(type.dtype));
  auto numpy_type = is_nullable ? nullable_name(type.dtype) : pandas_type;
  json details;
  if (type.kind == ColumnKind::timestamp) {
    constexpr std::array units{"s", "ms", "us", "ns"};
    pandas_type = type.timezone.empty() ? "datetime" : "datetimetz";
    numpy_type = fmt::format("datetime64[{}]", units[static_cast<int>(type.unit)]);
    if (!type.timezone.empty()) details["timezone"] = type.timezone;
  } else if (type.kind == ColumnKind::string && type.categorical) {
    pandas_type = "categorical";
    numpy_type = "int32";
    details["ordered"] = false;
  } else if (type.kind == ColumnKind::string) {
    pandas_type = "unicode";
    numpy_type = is_nullable ? "string" : "str";
  }
  return {{"name", column.name},
          {"field_name", column.name},
          {"pandas_type", pandas_type},
          {"numpy_type", numpy_type},
          {"metadata", details}};
}

}  // namespace

void apply_pandas_metadata(std::string_view text, std::span<ArrowField> fields) {
  if (text.empty()) return;
  auto document = json::parse(text, nullptr, false);
  if (!document.is_object()) return;
  std::set<std::string> nullable;
  std::set<std::string> indexes;
  for (const auto& column : document["columns"]) {
    if (is_nullable_dtype(text_at(column, "numpy_type"))) nullable.insert(text_at(column, "field_name"));
  }
  for (const auto& index : document["index_columns"]) {
    if (index.is_string()) indexes.insert(index.get<std::string>());
  }
  for (auto& field : fields) {
    if (nullable.contains(field.name)) field.type.missing = MissingAs::na;
    // Integers are what is left of the rows' numbers after a filter. Any other index, such as one of times, is data.
    const auto& type = field.type;
    field.is_unnamed_index = field.name.starts_with("__index_level_") && indexes.contains(field.name) &&
                             type.kind == ColumnKind::number && is_signed_integer(type.dtype);
  }
}

std::optional<NamedRange> named_range_index(std::string_view text, std::int64_t rows) {
  auto document = json::parse(text, nullptr, false);
  if (!document.is_object()) return {};
  for (auto& index : document["index_columns"]) {
    if (text_at(index, "kind") != "range" || !index["name"].is_string()) continue;
    if (!index["start"].is_number_integer() || !index["stop"].is_number_integer() || !index["step"].is_number_integer())
      continue;
    NamedRange range{text_at(index, "name"), index["start"].get<std::int64_t>(), index["step"].get<std::int64_t>()};
    const auto span = static_cast<long double>(index["stop"].get<std::int64_t>()) - range.start;
    if (range.step != 0 && std::max(std::ceil(span / range.step), 0.0L) == rows) return range;
  }
  return {};
}

std::string pandas_metadata_of(std::span<const ColumnView> columns) {
  if (std::ranges::none_of(columns, [](const auto& column) { return column.type.missing == MissingAs::na; })) return {};
  json document{{"index_columns", json::array()}, {"column_indexes", json::array()}, {"columns", json::array()}};
  for (const auto& column : columns) document["columns"].push_back(described(column));
  return document.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace shoal
