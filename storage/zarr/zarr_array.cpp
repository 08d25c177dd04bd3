#include "storage/zarr/zarr_array.hpp"

#include "storage/zarr/cell_grid.hpp"
#include "storage/zarr/codec_metadata.hpp"
#include "storage/zarr/fill_value.hpp"
#include "storage/zarr/json_fields.hpp"

namespace shoal {
namespace {

using namespace json_fields;

constexpr std::string_view dimensions_attribute = "_ARRAY_DIMENSIONS";

// NumPy's code without the byte order, such as "f8".
std::string type_code(DType dtype) {
  constexpr std::string_view letters = "buifc";
  return fmt::format("{}{}", letters[static_cast<std::size_t>(info(dtype).kind)], itemsize(dtype));
}

DType parse_dtype(const Json& metadata, int format) {
  const auto* field_name = format == 2 ? "dtype" : "data_type";
  if (!metadata.contains(field_name)) refuse_field(metadata, field_name, "a dtype");
  const auto& given = field(metadata, field_name);
  const auto name = name_in(given);
  for (const auto& row : dtype_table) {
    // NumPy has no code for bfloat16, and TensorStore writes its name in format 2 as well.
    if (format == 3 || row.dtype == DType::bfloat16) {
      if (name == row.name && configuration_in(given).empty()) return row.dtype;
    } else if (given.is_string()) {
      const auto code = type_code(row.dtype);
      if (name == "<" + code || name == ">" + code || (row.size_bytes == 1 && name == "|" + code)) return row.dtype;
    }
  }
  fail(Errc::invalid_argument, "the dtype {} is not supported", shown(name.empty() ? given : Json(name)));
}

Dims parse_cell(const Json& holder, std::string_view name, const Dims& shape) {
  auto cell = shape_field(holder, name);
  if (!std::ranges::equal(cell, shape, [](auto part, auto whole) { return part > 0 || whole == 0; })) {
    refuse_field(holder, name, fmt::format("a list of {} lengths above zero", shape.size()));
  }
  std::ranges::replace(cell, 0, 1);
  return cell;
}

std::optional<std::vector<std::string>> names_in(const Json& list, std::size_t rank) {
  if (!list.is_array() || list.size() != rank) return {};
  std::vector<std::string> names;
  for (const auto& name : list) {
    if (!name.is_string() && !name.is_null()) return {};
    names.push_back(name_in(name));
  }
  return names;
}

Json as_attributes(const Json& given) {
  if (given.is_null()) return Json::object();
  if (!given.is_object()) fail(Errc::invalid_argument, "the attributes are {}, not a JSON object", shown(given));
  return given;
}

void parse_format_2(const Json& metadata, const Json& given_attributes, ZarrArray& array) {
  array.cell = parse_cell(metadata, "chunks", array.shape);
  array.codecs = parse_codecs(metadata, array);
  array.codecs.is_big_endian = name_in(field(metadata, "dtype")).starts_with('>') && itemsize(array.dtype) > 1;
  array.has_key_prefix = false;
  array.key_separator = "./"[choice_field(metadata, "dimension_separator", {".", "/"}, 0)];

  auto attributes = as_attributes(given_attributes);
  if (auto names = names_in(field(attributes, dimensions_attribute), array.shape.size())) {
    array.dimension_names = std::move(*names);
    attributes.erase(dimensions_attribute);
  }
  array.attributes = format_json(attributes);
}

void parse_keys(const Json& metadata, ZarrArray& array) {
  const auto& encoding = field(metadata, "chunk_key_encoding");
  array.has_key_prefix = name_in(encoding) == "default";
  if (!array.has_key_prefix && name_in(encoding) != "v2") {
    refuse_field(metadata, "chunk_key_encoding", R"("default" or "v2")");
  }
  const auto& configuration = configuration_in(encoding);
  refuse_unknown_fields(configuration, {"separator"});
  array.key_separator = "./"[choice_field(configuration, "separator", {".", "/"}, array.has_key_prefix ? 1 : 0)];
}

void parse_format_3(const Json& metadata, ZarrArray& array) {
  choice_field(metadata, "node_type", {"array"});
  refuse_unknown_fields(metadata, {"zarr_format", "node_type", "shape", "data_type", "chunk_grid", "chunk_key_encoding",
                                   "fill_value", "codecs", "attributes", "dimension_names", "storage_transformers"});
  if (const auto& transformers = field(metadata, "storage_transformers"); !transformers.empty()) {
    fail(Errc::invalid_argument, "the storage transformers {} are not supported", shown(transformers));
  }
  const auto& grid = field(metadata, "chunk_grid");
  if (name_in(grid).empty()) refuse_field(metadata, "chunk_grid", "an object with a name");
  if (name_in(grid) != "regular")
    fail(Errc::invalid_argument, "the chunk grid {} is not supported", shown(name_in(grid)));
  refuse_unknown_fields(configuration_in(grid), {"chunk_shape"});
  array.cell = parse_cell(configuration_in(grid), "chunk_shape", array.shape);
  array.codecs = parse_codecs(metadata, array);
  parse_keys(metadata, array);

  if (const auto& given = field(metadata, "dimension_names"); !given.is_null()) {
    auto names = names_in(given, array.shape.size());
    if (!names) refuse_field(metadata, "dimension_names", fmt::format("a list of {} names", array.shape.size()));
    array.dimension_names = std::move(*names);
  }
  array.attributes = format_json(as_attributes(field(metadata, "attributes")));
}

void add_format_2(const ZarrArray& array, Json& metadata) {
  if (array.dtype == DType::bfloat16) fail(Errc::invalid_argument, "Zarr format 2 has no bfloat16: use format 3");
  if (array.has_key_prefix) fail(Errc::invalid_argument, "the keys of Zarr format 2 have no prefix");
  const auto byte_order = itemsize(array.dtype) == 1 ? '|' : array.codecs.is_big_endian ? '>' : '<';
  metadata["dtype"] = byte_order + type_code(array.dtype);
  metadata["chunks"] = list_of(array.cell);
  metadata["dimension_separator"] = std::string(1, array.key_separator);
}

void add_format_3(const ZarrArray& array, Json& metadata) {
  metadata["node_type"] = "array";
  metadata["data_type"] = to_string(array.dtype);
  metadata["chunk_grid"]["name"] = "regular";
  metadata["chunk_grid"]["configuration"]["chunk_shape"] = list_of(array.cell);
  metadata["chunk_key_encoding"]["name"] = array.has_key_prefix ? "default" : "v2";
  metadata["chunk_key_encoding"]["configuration"]["separator"] = std::string(1, array.key_separator);
  metadata["attributes"] = as_attributes(parse_json(array.attributes));
  for (const auto& name : array.dimension_names) {
    metadata["dimension_names"].push_back(name.empty() ? Json() : Json(name));
  }
}

}  // namespace

Dims ZarrArray::stored_chunk() const { return codecs.is_read_in_ranges() ? codecs.sharding->chunk : cell; }

Box ZarrArray::cell_at(const Dims& index) const { return box_of_cell(index, cell); }

std::string ZarrArray::key_at(const Dims& index) const {
  std::string key = has_key_prefix ? "c" : "";
  for (const auto position : index) {
    if (!key.empty()) key += key_separator;
    key += std::to_string(position);
  }
  return key.empty() ? "0" : key;
}

ZarrArray parse_zarr_array(std::string_view metadata, std::string_view attributes) {
  return zarr_array_from(parse_json(metadata), parse_json(attributes));
}

ZarrArray zarr_array_from(const Json& metadata, const Json& attributes) {
  if (!metadata.is_object()) fail(Errc::invalid_argument, "the metadata is not a JSON object");
  const auto format = integer_in(field(metadata, "zarr_format"), 2, 3);
  if (!format) refuse_field(metadata, "zarr_format", "2 or 3");
  ZarrArray array{.format = static_cast<int>(*format), .shape = shape_field(metadata, "shape")};
  array.dtype = parse_dtype(metadata, array.format);
  if (product(array.shape) > max_array_bytes / item_bytes(array.dtype)) {
    fail(Errc::invalid_argument, "the array has more than the limit of 2^62 bytes");
  }
  if (array.format == 2) {
    parse_format_2(metadata, attributes, array);
  } else {
    parse_format_3(metadata, array);
  }
  parse_fill_value(metadata, array);
  return array;
}

std::string format_zarr_array(const ZarrArray& array) {
  Json metadata;
  metadata["zarr_format"] = array.format;
  metadata["shape"] = list_of(array.shape);
  metadata["fill_value"] = format_fill_value(array);
  if (array.format == 2) {
    add_format_2(array, metadata);
  } else {
    add_format_3(array, metadata);
  }
  format_codecs(array, metadata);
  return format_json(metadata);
}

std::string format_zarr_attributes(const ZarrArray& array) {
  auto attributes = as_attributes(parse_json(array.attributes));
  if (!array.dimension_names.empty()) attributes[dimensions_attribute] = array.dimension_names;
  // xarray opens no array without this attribute, not even one that has no axes.
  if (array.shape.empty()) attributes.emplace(dimensions_attribute, Json::array());
  return format_json(attributes);
}

}  // namespace shoal
