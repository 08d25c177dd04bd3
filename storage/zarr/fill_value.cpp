#include "storage/zarr/fill_value.hpp"

#include "storage/zarr/json_fields.hpp"

#include <charconv>
#include <cmath>
#include <cstring>

namespace shoal {
namespace {

using namespace json_fields;

// Real numbers pass through here as the low bits of a word.
static_assert(std::endian::native == std::endian::little);

template <class Number, class... Base>
std::optional<Number> number_in(std::string_view text, Base... base) {
  Number number{};
  const char* const first = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(first, first + text.size(), number, base...);
  return error == std::errc() && end == first + text.size() ? std::optional(number) : std::nullopt;
}

std::uint64_t bits_of(double value, DType dtype) {
  if (dtype == DType::float16) return Float16(value).bits;
  if (dtype == DType::bfloat16) return BFloat16(value).bits;
  if (dtype == DType::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<std::uint64_t>(value);
}

double value_of(std::uint64_t bits, DType dtype) {
  if (dtype == DType::float16) return std::bit_cast<Float16>(static_cast<std::uint16_t>(bits));
  if (dtype == DType::bfloat16) return std::bit_cast<BFloat16>(static_cast<std::uint16_t>(bits));
  if (dtype == DType::float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

std::optional<std::uint64_t> parse_float(const Json& value, DType dtype) {
  if (value.is_number()) return bits_of(value.get<double>(), dtype);
  if (!value.is_string()) return {};
  const std::string_view text = value.get_ref<const std::string&>();
  if (text.starts_with("0x")) {
    return text.size() == 2 + 2 * itemsize(dtype) ? number_in<std::uint64_t>(text.substr(2), 16) : std::nullopt;
  }
  // This takes "NaN", "Infinity" and "-Infinity" too.
  const auto number = number_in<double>(text);
  return number ? std::optional(bits_of(*number, dtype)) : std::nullopt;
}

// Older writers gave integers as 0.0 or "0", and booleans as 0.
std::optional<std::uint64_t> parse_integer(const Json& value, DType dtype) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (!value.is_number() && !value.is_string()) return {};
  if (value.is_number_float() && std::trunc(value.get<double>()) != value.get<double>()) return {};
  const auto text = value.is_string()         ? value.get<std::string>()
                    : value.is_number_float() ? fmt::format("{:.0f}", value.get<double>() + 0.0)
                                              : format_json(value);
  const auto unused_bits = dtype == DType::boolean ? 63 : 64 - 8 * item_bytes(dtype);
  if (is_signed_integer(dtype)) {
    const auto number = number_in<std::int64_t>(text);
    if (!number || *number > (INT64_MAX >> unused_bits) || *number < (INT64_MIN >> unused_bits)) return {};
    return static_cast<std::uint64_t>(*number);
  }
  const auto number = number_in<std::uint64_t>(text);
  return number && *number <= (UINT64_MAX >> unused_bits) ? number : std::nullopt;
}

// One half of a complex fill value, or the whole of another.
std::uint64_t fill_bits(const ZarrArray& array, std::size_t half) {
  const auto size = itemsize(info(array.dtype).real);
  std::uint64_t bits = 0;
  std::memcpy(&bits, array.fill.data() + half * size, size);
  return bits;
}

Json number_of(std::uint64_t bits, DType dtype) {
  if (dtype == DType::boolean) return bits != 0;
  if (is_float(dtype)) return value_of(bits, dtype);
  if (is_unsigned_integer(dtype)) return bits;
  const auto unused_bits = 64 - 8 * item_bytes(dtype);
  return static_cast<std::int64_t>(bits << unused_bits) >> unused_bits;
}

Json spelling_of(std::uint64_t bits, DType dtype, int format) {
  if (!is_float(dtype) || std::isfinite(value_of(bits, dtype))) return number_of(bits, dtype);
  // Only format 3 can tell one NaN from another.
  if (format == 3 && std::isnan(value_of(bits, dtype)) && bits != bits_of(std::nan(""), dtype)) {
    return fmt::format("0x{:0{}x}", bits, 2 * itemsize(dtype));
  }
  return format_json(value_of(bits, dtype));
}

// xarray writes the 8 bytes of a double in base64. Anything else stays as it is.
void decode_double(Json& value) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  if (!value.is_string()) return;
  const auto text = value.get<std::string>();
  if (text.size() != 12 || text.find_first_not_of(digits) != 11 || text.back() != '=') return;
  std::uint64_t bits = 0;
  for (int at = 0; at < 10; ++at) bits = bits << 6 | digits.find(text[at]);
  value = std::bit_cast<double>(__builtin_bswap64(bits << 4 | digits.find(text[10]) >> 2));
}

}  // namespace

void parse_fill_value(const Json& metadata, ZarrArray& array) {
  const auto& value = field(metadata, "fill_value");
  array.fill = {};
  array.has_fill_value = array.format == 3 || !value.is_null();
  if (!array.has_fill_value) return;

  const auto real = info(array.dtype).real;
  const bool is_pair = is_complex(array.dtype) && value.is_array() && value.size() == 2;
  for (std::size_t half = 0; half < (is_pair ? 2U : 1U); ++half) {
    const auto bits = is_float(real) ? parse_float(is_pair ? value[half] : value, real) : parse_integer(value, real);
    if (!bits) refuse_field(metadata, "fill_value", fmt::format("a value of {}", to_string(array.dtype)));
    std::memcpy(array.fill.data() + half * itemsize(real), &*bits, itemsize(real));
  }
}

Json format_fill_value(const ZarrArray& array) {
  if (!array.has_fill_value && array.format == 2) return nullptr;
  const auto half = [&](int which) {
    return spelling_of(fill_bits(array, which), info(array.dtype).real, array.format);
  };
  return is_complex(array.dtype) ? Json::array({half(0), half(1)}) : half(0);
}

std::string attributes_with_mask(const ZarrArray& array) {
  auto attributes = parse_json(array.attributes);
  if (array.format == 2 && array.has_fill_value) {
    const auto half = [&](int which) { return number_of(fill_bits(array, which), info(array.dtype).real); };
    attributes["_FillValue"] = is_complex(array.dtype) ? Json::array({half(0), half(1)}) : half(0);
  } else if (array.format == 3 && is_inexact(array.dtype) && attributes.contains("_FillValue")) {
    // A loop over a value that is no list visits that value.
    for (auto& half : attributes["_FillValue"]) decode_double(half);
  }
  return format_json(attributes);
}

}  // namespace shoal
