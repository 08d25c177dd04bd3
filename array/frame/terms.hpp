#pragma once

#include "array/frame/column_parts.hpp"

namespace shoal {

// An operand of an operation on columns. A value that stands for every row has arrays without axes.
struct Term {
  explicit Term(const ColumnOperand& operand);

  // Its values, as arrays take them: a literal number stays weakly typed.
  Operand operand() const;
  // Null unless it is a literal of this type.
  template <class T>
  const T* literal_as() const {
    return literal ? std::get_if<T>(&literal->value()) : nullptr;
  }

  ColumnParts parts;
  std::optional<Literal> literal;
};

}  // namespace shoal
