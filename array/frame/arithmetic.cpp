// Elementwise functions of columns of numbers.
#include "array/frame/terms.hpp"
#include "core/ir/dtype_table.hpp"

#include <shoal/elementwise.hpp>

#include <algorithm>
#include <array>

namespace shoal {
namespace {

Term number_term(const ColumnOperand& operand, std::string_view operation) {
  Term term(operand);
  const auto& type = term.parts.type;
  if (type.kind == ColumnKind::number) return term;
  fail(Errc::invalid_argument, "{} is not defined for {}{}", operation, to_string(type),
       type.kind == ColumnKind::timestamp ? "; astype(int64) gives the ticks" : "");
}

// Integers and bools that pandas holds as floats, or may, must not wrap around where those would not.
Term for_arithmetic(Term term) {
  const auto type = term.parts.type;
  if (is_inexact(type.dtype) || type.missing == MissingAs::na) return term;
  if (type.missing == MissingAs::nan) {
    term.parts = converted(term.parts, DType::float64);
  } else if (term.parts.is_valid && itemsize(type.dtype) < itemsize(DType::int64)) {
    term.parts = converted(term.parts, DType::int64);
  }
  return term;
}

// What lies under a missing integer must not make a function fail, as a negative exponent would.
Operand harmless(const Term& term) { return term.parts.is_valid ? values_or(term.parts, true) : term.operand(); }

MissingAs missing_of(const Term& a, const Term& b) { return std::max(a.parts.type.missing, b.parts.type.missing); }

Column result_of(const Array& values, MissingAs missing, const Presence& is_present) {
  return column_of(only_where({{.dtype = values.dtype(), .missing = missing}, values}, is_present));
}

bool is_one_of(Column::Function function, std::initializer_list<Column::Function> functions) {
  return std::ranges::find(functions, function) != functions.end();
}

// As in pandas, 1 to any power and anything to the power 0 are 1, even if the other operand is missing.
Presence presence_of_power(const Term& a, const Term& b) {
  const auto is_present = both(a.parts.is_valid, b.parts.is_valid);
  if (!is_present) return {};
  return *is_present || *both(a.operand() == 1, a.parts.is_valid) || *both(b.operand() == 0, b.parts.is_valid);
}

Column applied(Column::Function function, std::string_view name, const ColumnOperand& a, const ColumnOperand& b) {
  auto left = for_arithmetic(number_term(a, name));
  const auto right = for_arithmetic(number_term(b, name));
  require_same_rows(left, right, name);
  const auto missing = missing_of(left, right);
  // pandas divides its plain integers by zero as floats, and its nullable ones as NumPy does.
  const bool is_division = is_one_of(function, {floor_divide, remainder}) && left.parts.type.missing != MissingAs::na &&
                           !is_inexact(left.parts.type.dtype) && !is_inexact(right.parts.type.dtype);
  const auto* divisor = right.literal_as<Scalar>();
  if (is_division && divisor != nullptr && divisor->as<double>() == 0)
    left.parts = converted(left.parts, DType::float64);

  const auto values = function(harmless(left), harmless(right));
  if (is_one_of(function, {pow})) return result_of(values, missing, presence_of_power(left, right));
  const bool keeps_nan = is_one_of(function, {add, subtract, multiply, divide, floor_divide, remainder});
  auto is_present =
      keeps_nan ? both(left.parts.is_valid, right.parts.is_valid) : both(left.presence(), right.presence());
  if (is_division && divisor == nullptr) is_present = both(is_present, right.parts.values != 0);
  return result_of(values, missing, is_present);
}

// A missing value decides nothing. Only pandas' nullable bools stay missing, and the others count as false.
Column logical(char symbol, const Term& a, const Term& b) {
  const auto left = converted(a.parts, DType::boolean);
  const auto right = converted(b.parts, DType::boolean);
  const auto [x, y] = std::pair(values_or(left, false), values_or(right, false));
  const auto values = symbol == '&' ? x && y : symbol == '|' ? x || y : x != y;
  if (missing_of(a, b) != MissingAs::na) return values;
  auto is_present = both(left.is_valid, right.is_valid);
  if (is_present && symbol == '|') is_present = *is_present || values;
  if (is_present && symbol == '&') is_present = *is_present || !(values_or(left, true) && values_or(right, true));
  return result_of(values, MissingAs::na, is_present);
}

Column bitwise(char symbol, const ColumnOperand& a, const ColumnOperand& b) {
  const bool wants_bools = symbol == 'A' || symbol == 'O';
  if (wants_bools) symbol = symbol == 'A' ? '&' : '|';
  const std::string name(wants_bools ? 2 : 1, symbol);
  const auto left = number_term(a, name);
  const auto right = number_term(b, name);
  require_same_rows(left, right, name);
  const auto [first, second] = std::pair(left.parts.type.dtype, right.parts.type.dtype);
  if (wants_bools || result_type(first, second) == DType::boolean) return logical(symbol, left, right);
  const auto function = symbol == '&' ? bitwise_and : symbol == '|' ? bitwise_or : bitwise_xor;
  auto values = function(left.operand(), right.operand());
  // In pandas, a bool and an integer give a bool.
  if (first == DType::boolean || second == DType::boolean) values = values.astype(DType::boolean);
  return result_of(values, missing_of(left, right), both(left.presence(), right.presence()));
}

Column applied(Array (*function)(const Array&), const Term& term) {
  return result_of(function(term.parts.values), term.parts.type.missing, term.presence());
}

}  // namespace

Column Column::apply(Function function, const ColumnOperand& a, const ColumnOperand& b) {
  return applied(function, "a function of numbers", a, b);
}

Column Column::apply(Array (*function)(const Array& a), const Column& a) {
  return applied(function, for_arithmetic(number_term(a, "a function of numbers")));
}

Column Column::combine(char symbol, const ColumnOperand& a, const ColumnOperand& b) {
  constexpr std::string_view symbols = "+-*/%";
  constexpr std::array<Function, symbols.size()> functions{add, subtract, multiply, divide, remainder};
  const auto place = symbols.find(symbol);
  return place < symbols.size() ? applied(functions[place], symbols.substr(place, 1), a, b) : bitwise(symbol, a, b);
}

Column Column::abs() const { return applied(shoal::abs, for_arithmetic(number_term(*this, "abs"))); }
Column Column::operator~() const { return applied(bitwise_invert, number_term(*this, "~")); }
Column Column::operator!() const { return applied(logical_not, number_term(*this, "!")); }

Column Column::operator-() const {
  const auto term = number_term(*this, "-");
  return term.parts.type.dtype == DType::boolean ? !*this : applied(negative, for_arithmetic(term));
}

Column Column::astype(DType dtype) const {
  const auto& parts = supported_parts_of(*this);
  if (parts.type.kind == ColumnKind::string) fail(Errc::invalid_argument, "astype is not defined for string");
  const auto missing = parts.type.missing == MissingAs::na ? MissingAs::na : MissingAs::unknown;
  auto numbers = converted({{.dtype = parts.type.dtype, .missing = missing}, parts.values, parts.is_valid}, dtype);
  if (is_inexact(parts.type.dtype) && is_integer(dtype)) numbers.is_valid = isfinite(parts.values);
  return column_of(std::move(numbers));
}

}  // namespace shoal
