#include "array/frame/terms.hpp"

#include "array/api/broadcast.hpp"
#include "core/base/overloaded.hpp"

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

Operand Term::operand() const {
  const auto* number = literal_as<Scalar>();
  return number != nullptr ? Operand(*number) : Operand(parts.values);
}

}  // namespace shoal
