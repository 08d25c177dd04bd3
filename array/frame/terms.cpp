#include "array/frame/terms.hpp"

#include "array/api/broadcast.hpp"
#include "array/frame/common_type.hpp"
#include "array/frame/time_text.hpp"
#include "core/base/overloaded.hpp"
#include "core/ir/scalar_value.hpp"

#include <cmath>

namespace shoal {
namespace {

ColumnParts number_parts(const Array& values) { return {{.dtype = values.dtype()}, values}; }

ColumnParts literal_parts(const Literal& literal) {
  const Overloaded of{[](const Scalar& number) { return number_parts(own_array(number)); },
                      [](const std::string& text) {
                        return ColumnParts{{.kind = ColumnKind::string, .dtype = DType::int32},
                                           array_of(filled(0, DType::int32)),
                                           {},
                                           LazyDictionary(Dictionary::of({text}))};
                      },
                      [](const Timestamp& time) {
                        return ColumnParts{{.kind = ColumnKind::timestamp, .dtype = DType::int64, .unit = time.unit},
                                           own_array(time.ticks)};
                      }};
  return std::visit(of, literal.value());
}

Timestamp in_unit_if_exact(const Timestamp& time, TimeUnit unit) {
  const auto [from, to] = std::pair(ticks_per_second(time.unit), ticks_per_second(unit));
  if (from > to) return time.ticks % (from / to) == 0 ? Timestamp{time.ticks / (from / to), unit} : time;
  std::int64_t ticks = 0;
  return __builtin_mul_overflow(time.ticks, to / from, &ticks) ? time : Timestamp{ticks, unit};
}

}  // namespace

Term::Term(const ColumnOperand& operand) {
  if (const auto* column = std::get_if<Column>(&operand.value())) {
    parts = supported_parts_of(*column);
  } else if (const auto* array = std::get_if<Array>(&operand.value())) {
    parts = array->ndim() == 0 ? number_parts(*array) : parts_of(Column(*array));
  } else {
    literal = std::get<Literal>(operand.value());
    parts = literal_parts(*literal);
  }
}

void Term::adapt_to(const ColumnType& other) {
  if (other.kind != ColumnKind::timestamp || !literal || literal_as<Scalar>() != nullptr) return;
  const auto* text = literal_as<std::string>();
  literal = in_unit_if_exact(text != nullptr ? parse_time(*text, other) : *literal_as<Timestamp>(), other.unit);
  parts = literal_parts(*literal);
  parts.type.timezone = other.timezone;
}

Operand Term::operand() const {
  const auto* number = literal_as<Scalar>();
  return number != nullptr ? Operand(*number) : Operand(parts.values);
}

Presence Term::presence() const { return literal ? Presence() : presence_of(parts); }

bool is_nan(const Literal& literal) {
  const auto* number = std::get_if<Scalar>(&literal.value());
  return number != nullptr && (std::isnan(number->as<double>()) || std::isnan(imaginary_part(*number)));
}

void require_same_rows(const Term& a, const Term& b, std::string_view subject) {
  const auto& [first, second] = std::tie(a.parts.values, b.parts.values);
  if (first.ndim() == 0 && second.ndim() == 0) fail(Errc::invalid_argument, "{}: neither operand has rows", subject);
  if (first.ndim() == second.ndim() && first.size() != second.size())
    fail(Errc::invalid_argument, "{}: the columns have {} and {} rows", subject, first.size(), second.size());
}

bool holds_exactly(DType dtype, Scalar number) {
  if (imaginary_part(number) != 0) {
    return is_complex(dtype) && holds_exactly(dtype, number.as<double>()) &&
           holds_exactly(dtype, imaginary_part(number));
  }
  const auto exact = number.as<long double>();  // which holds every 64-bit integer
  if (dtype == DType::boolean) return exact == 0 || exact == 1;
  if (is_integer(dtype)) return exact == std::trunc(exact) && fits(number, dtype);
  if (dtype == DType::float16) return exact == float{number.as<Float16>()};
  if (dtype == DType::bfloat16) return exact == float{number.as<BFloat16>()};
  return info(dtype).real == DType::float32 ? exact == number.as<float>() : exact == number.as<double>();
}

}  // namespace shoal
