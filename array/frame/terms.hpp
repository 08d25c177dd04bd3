#pragma once

#include "array/frame/missing_values.hpp"

namespace shoal {

// An operand of an operation on columns. A value that stands for every row has arrays without axes.
struct Term {
  explicit Term(const ColumnOperand& operand);

  // Beside timestamps, a literal string is read as a time, and a literal time takes their zone, and their unit if that
  // is exact.
  void adapt_to(const ColumnType& other);

  // Its values, as arrays take them: a literal number stays weakly typed.
  Operand operand() const;
  Presence presence() const;
  // Null unless it is a literal of this type.
  template <class T>
  const T* literal_as() const {
    return literal ? std::get_if<T>(&literal->value()) : nullptr;
  }

  ColumnParts parts;
  std::optional<Literal> literal;
};

// Throws unless one of the two has rows, and the other has as many or stands for every row.
void require_same_rows(const Term& a, const Term& b, std::string_view subject);

// NaN stands for a missing value of any kind.
bool is_nan(const Literal& literal);
// Whether the dtype has this very number.
bool holds_exactly(DType dtype, Scalar number);

}  // namespace shoal
