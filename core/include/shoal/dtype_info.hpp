// Questions about dtypes, with the names of the Python array API standard.
#pragma once

#include <shoal/dtype.hpp>

#include <cstdint>

namespace shoal {

/// Whether `from` promotes to `to`, which NumPy calls a safe cast.
bool can_cast(DType from, DType to);

/// `kind` is "bool", "signed integer", "unsigned integer", "integral", "real floating", "complex floating" or
/// "numeric".
bool isdtype(DType dtype, std::string_view kind);

struct FloatInfo {
  int bits;
  double eps;  ///< From 1 to the next number.
  double max;
  double min;
  double smallest_normal;
  DType dtype;  ///< For a complex dtype, that of its parts, which the other members describe too.
};
FloatInfo finfo(DType dtype);

struct IntegerInfo {
  int bits;
  std::uint64_t max;
  std::int64_t min;
  DType dtype;
};
IntegerInfo iinfo(DType dtype);

}  // namespace shoal
