// Comparing columns with each other, with a literal, and with a list of literals.
#include "array/frame/common_type.hpp"
#include "array/frame/string_codes.hpp"
#include "array/frame/terms.hpp"
#include "core/ir/dtype_table.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/sorting.hpp>

#include <algorithm>
#include <array>
#include <complex>

namespace shoal {
namespace {

// Up to this many, comparing a value with each candidate is quicker than a search, and fuses.
constexpr std::size_t max_compared_candidates = 16;

Array compared(Comparison how, const Operand& a, const Operand& b) {
  constexpr std::array functions{equal, not_equal, less, less_equal, greater, greater_equal};
  return functions.at(static_cast<std::size_t>(how))(a, b);
}

// What holds with the operands swapped.
Comparison mirrored(Comparison how) {
  using enum Comparison;
  return std::array{equal, not_equal, greater, greater_equal, less, less_equal}.at(static_cast<std::size_t>(how));
}

// The second operand is a little more than `floor` where `is_more` says so, and else equal to it.
Array compared_with_floor(Comparison how, const Array& a, const Operand& floor, const Array& is_more) {
  if (how == Comparison::equal) return a == floor && !is_more;
  if (how == Comparison::not_equal) return a != floor || is_more;
  const auto if_more = how == Comparison::less || how == Comparison::less_equal ? a <= floor : a > floor;
  return where(is_more, if_more, compared(how, a, floor));
}

// The finer ticks are divided, since multiplying the others could overflow.
Array compared_times(Comparison how, const ColumnParts& a, const ColumnParts& b) {
  if (a.type.unit == b.type.unit) return compared(how, a.values, b.values);
  if (a.type.unit > b.type.unit) return compared_times(mirrored(how), b, a);
  const auto factor = ticks_per_second(b.type.unit) / ticks_per_second(a.type.unit);
  return compared_with_floor(how, a.values, floor_divide(b.values, factor), b.values % factor != 0);
}

Array compared_with_text(Comparison how, const ColumnParts& strings, const std::string& text) {
  const auto build = [how, text](const Array& codes, const Dictionary& dictionary) {
    if (const auto code = dictionary.find(text)) return compared(how, codes, *code);
    return compared_with_floor(how, codes, dictionary.rank_of(text) - 1, full({}, true));
  };
  return strings.dictionary.applied(strings.values, DType::boolean, build);
}

Array compared_strings(Comparison how, const Term& a, const Term& b) {
  if (const auto* text = b.literal_as<std::string>()) return compared_with_text(how, a.parts, *text);
  if (const auto* text = a.literal_as<std::string>()) return compared_with_text(mirrored(how), b.parts, *text);
  std::array sides{a.parts, b.parts};
  unify_dictionaries(sides);
  return compared(how, sides[0].values, sides[1].values);
}

template <class Wide>
Array searched(const Array& values, const std::vector<Scalar>& numbers) {
  std::vector<Wide> all(numbers.size());
  std::ranges::transform(numbers, all.begin(), &Scalar::as<Wide>);
  return isin(values, from_array(all, {std::ssize(all)}, {.chunks = -1}).astype(values.dtype()));
}

// The dtype of the values holds each number exactly.
Array is_among(const Array& values, const std::vector<Scalar>& numbers) {
  if (numbers.size() <= max_compared_candidates) {
    auto is_found = zeros_like(values, {.dtype = DType::boolean});
    for (const auto number : numbers) is_found = is_found || values == full({}, number, {.dtype = values.dtype()});
    return is_found;
  }
  if (is_complex(values.dtype())) return searched<std::complex<double>>(values, numbers);
  if (is_float(values.dtype())) return searched<double>(values, numbers);
  return is_signed_integer(values.dtype()) ? searched<std::int64_t>(values, numbers)
                                           : searched<std::uint64_t>(values, numbers);
}

Array is_among_texts(const ColumnParts& strings, const std::vector<Literal>& candidates) {
  const auto build = [candidates](const Array& codes, const Dictionary& dictionary) {
    std::vector<Scalar> found;
    for (const auto& candidate : candidates) {
      const auto* text = std::get_if<std::string>(&candidate.value());
      if (const auto code = text != nullptr ? dictionary.find(*text) : std::nullopt) found.emplace_back(*code);
    }
    return is_among(codes, found);
  };
  return strings.dictionary.applied(strings.values, DType::boolean, build);
}

// The number or the tick that equals the literal, if a column of this type can hold one.
std::optional<Scalar> value_for(const Literal& literal, const ColumnType& type) {
  if (type.kind == ColumnKind::number) {
    const auto* number = std::get_if<Scalar>(&literal.value());
    if (number == nullptr || !holds_exactly(type.dtype, *number)) return std::nullopt;
    return is_complex(number->dtype()) && !is_complex(type.dtype) ? Scalar(number->as<double>()) : *number;
  }
  Term term(literal);
  term.adapt_to(type);
  const auto* time = term.literal_as<Timestamp>();
  return time != nullptr && time->unit == type.unit ? std::optional<Scalar>(time->ticks) : std::nullopt;
}

}  // namespace

Column Column::compare(Comparison how, const ColumnOperand& a, const ColumnOperand& b) {
  Term left(a);
  Term right(b);
  require_same_rows(left, right, "comparison");
  left.adapt_to(right.parts.type);
  right.adapt_to(left.parts.type);
  require_alike(left.parts.type, right.parts.type, "comparison");
  const auto kind = left.parts.type.kind;
  const auto holds = kind == ColumnKind::number   ? compared(how, left.operand(), right.operand())
                     : kind == ColumnKind::string ? compared_strings(how, left, right)
                                                  : compared_times(how, left.parts, right.parts);
  if (std::max(left.parts.type.missing, right.parts.type.missing) == MissingAs::na)
    return column_of({{.missing = MissingAs::na}, holds, both(left.presence(), right.presence())});
  // NaN has compared as it should.
  const auto presence = [](const Term& term) {
    return is_inexact(term.parts.type.dtype) ? Presence() : term.presence();
  };
  const auto is_present = both(presence(left), presence(right));
  if (!is_present) return holds;
  return how == Comparison::not_equal ? logical_or(holds, !*is_present) : logical_and(holds, *is_present);
}

Column Column::isin(const std::vector<Literal>& candidates) const {
  const auto& parts = supported_parts_of(*this);
  Array is_found;
  if (parts.type.kind == ColumnKind::string) {
    is_found = is_among_texts(parts, candidates);
  } else {
    std::vector<Scalar> numbers;
    for (const auto& candidate : candidates) {
      if (const auto number = value_for(candidate, parts.type)) numbers.push_back(*number);
    }
    is_found = *both(is_among(parts.values, numbers), parts.is_valid);
  }
  if (std::ranges::any_of(candidates, is_nan)) is_found = logical_or(is_found, isna());
  const bool is_nullable = parts.type.kind == ColumnKind::number && parts.type.missing == MissingAs::na;
  return column_of({{.missing = is_nullable ? MissingAs::na : MissingAs::unknown}, is_found});
}

}  // namespace shoal
