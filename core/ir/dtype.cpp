#include "core/base/fail.hpp"
#include "core/ir/dtype_table.hpp"

#include <algorithm>
#include <ostream>

namespace shoal {
namespace {

static_assert(std::ranges::all_of(dtype_table, [](const DTypeInfo& row) { return &info(row.dtype) == &row; }),
              "the table's rows must be in the order of DType");

// NumPy's "safe" casts, by which float64 counts as holding every integer.
constexpr bool can_hold(const DTypeInfo& wide, const DTypeInfo& narrow) {
  if (wide.kind == narrow.kind) return wide.dtype == narrow.dtype || wide.size_bytes > narrow.size_bytes;
  if (narrow.kind == DTypeKind::boolean) return true;
  switch (wide.kind) {
    case DTypeKind::boolean:
    case DTypeKind::unsigned_integer:
      return false;
    case DTypeKind::signed_integer:
      return narrow.kind == DTypeKind::unsigned_integer && wide.size_bytes > narrow.size_bytes;
    case DTypeKind::floating:
      return is_integer(narrow.dtype) && wide.size_bytes >= std::min<std::int64_t>(2 * narrow.size_bytes, 8);
    case DTypeKind::complex:
      return can_hold(info(wide.real), narrow);
  }
  return false;
}

constexpr DType narrowest_that_holds(const DTypeInfo& a, const DTypeInfo& b) {
  const auto rank = [&](const DTypeInfo& row) {
    return std::tuple(!can_hold(row, a) || !can_hold(row, b), row.kind, row.size_bytes);
  };
  return std::ranges::min_element(dtype_table, {}, rank)->dtype;
}

constexpr auto promotions = [] {
  std::array<std::array<DType, dtype_count>, dtype_count> table{};
  for (std::size_t a = 0; a < table.size(); ++a) {
    for (std::size_t b = 0; b < table.size(); ++b) table[a][b] = narrowest_that_holds(dtype_table[a], dtype_table[b]);
  }
  return table;
}();

std::size_t row_of(DType dtype) { return &info(dtype) - dtype_table.data(); }

}  // namespace

void refuse_unknown_dtype(DType dtype) { fail(Errc::invalid_argument, "{} is not a dtype", static_cast<int>(dtype)); }

void refuse_unexpected_dtype(DType dtype) {
  fail(Errc::invalid_argument, "malformed task: its kernel does not take {}", to_string(dtype));
}

std::string_view to_string(DType dtype) { return info(dtype).name; }
std::size_t itemsize(DType dtype) { return static_cast<std::size_t>(item_bytes(dtype)); }
std::ostream& operator<<(std::ostream& out, DType dtype) { return out << to_string(dtype); }

DType result_type(DType a, DType b) { return promotions[row_of(a)][row_of(b)]; }

}  // namespace shoal
