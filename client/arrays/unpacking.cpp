#include "client/arrays/unpacking.hpp"

#include "core/ir/dtype_table.hpp"
#include "storage/zarr/json_text.hpp"

#include <shoal/elementwise.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

using Json = nlohmann::json;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Scalar number_in(const Json& value, const std::string& name) {
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  if (value.is_boolean()) return value.get<bool>();
  if (value == "NaN") return not_a_number;
  if (value == "Infinity") return HUGE_VAL;
  if (value == "-Infinity") return -HUGE_VAL;
  fail(Errc::invalid_argument, "its attribute {} is {:.80}, which is no number", name, format_json(value));
}

std::vector<Scalar> numbers_of(const Json& attributes, const std::string& name) {
  std::vector<Scalar> numbers;
  if (const auto found = attributes.find(name); found != attributes.end()) {
    // A number is a range of itself, and null an empty one.
    for (const auto& each : *found) numbers.push_back(number_in(each, name));
  }
  return numbers;
}

std::optional<double> number_of(const Json& attributes, const std::string& name) {
  const auto numbers = numbers_of(attributes, name);
  if (numbers.size() > 1) fail(Errc::invalid_argument, "its attribute {} has {} numbers", name, numbers.size());
  return numbers.empty() ? std::nullopt : std::optional(numbers[0].as<double>());
}

// Classic NetCDF has no unsigned integers, so an attribute says which are meant.
DType meant_dtype(DType stored, const Json& attributes) {
  const auto said = attributes.value("_Unsigned", Json());
  if (!is_integer(stored) || (said != "true" && said != "false")) return stored;
  const auto kind = said == "true" ? DTypeKind::unsigned_integer : DTypeKind::signed_integer;
  const auto is_meant = [&](const DTypeInfo& row) { return row.kind == kind && row.size_bytes == item_bytes(stored); };
  return std::ranges::find_if(dtype_table, is_meant)->dtype;
}

DType unpacked_dtype(DType packed, const StoredSource& source, bool has_scale, bool has_offset) {
  if (is_complex(packed)) return packed;
  if (!has_scale && !has_offset) {
    if (is_float(packed)) return packed;
    return item_bytes(packed) <= 2 ? DType::float32 : DType::float64;
  }
  const auto is_single = [&](const char* name) { return std::ranges::count(source.float32_attributes, name) > 0; };
  const bool needs_double = has_offset && (!is_single("add_offset") || (is_integer(packed) && item_bytes(packed) == 4));
  return is_single("scale_factor") && !needs_double ? DType::float32 : DType::float64;
}

// Whether the number is within the dtype's range. Comparing with an integer that is not would be an error.
bool can_hold(DType dtype, const Scalar& number) {
  if (!is_integer(dtype)) return true;
  const auto bits = static_cast<int>(8 * item_bytes(dtype));
  const auto value = number.as<long double>();
  return info(dtype).kind == DTypeKind::unsigned_integer
             ? value >= 0 && value < std::ldexp(1.0L, bits)
             : value >= -std::ldexp(1.0L, bits - 1) && value < std::ldexp(1.0L, bits - 1);
}

}  // namespace

Array unpacked(const Array& stored, const StoredSource& source) {
  const auto attributes = parse_json(source.attributes);
  if (stored.dtype() == DType::boolean || !attributes.is_object()) return stored;
  auto packed = stored.astype(meant_dtype(stored.dtype(), attributes));
  const auto scale = number_of(attributes, "scale_factor");
  const auto offset = number_of(attributes, "add_offset");
  auto fills = numbers_of(attributes, "_FillValue");
  std::ranges::copy(numbers_of(attributes, "missing_value"), std::back_inserter(fills));
  std::erase_if(fills, [](const Scalar& fill) { return std::isnan(fill.as<double>()); });
  if (fills.empty() && !scale && !offset) return packed;

  auto values = packed.astype(unpacked_dtype(packed.dtype(), source, scale.has_value(), offset.has_value()));
  for (const auto& fill : fills) {
    // With _Unsigned, a file may give the fill value as it is stored or as it is meant.
    const auto& compared = can_hold(stored.dtype(), fill) ? stored : packed;
    if (can_hold(compared.dtype(), fill)) values = where(compared == fill, not_a_number, values);
  }
  if (scale) values = values * *scale;
  return offset ? values + *offset : values;
}

}  // namespace shoal
