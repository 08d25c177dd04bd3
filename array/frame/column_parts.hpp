// What a column is made of. Floats and complex numbers mark a missing value with NaN, and strings with the code -1.
// The other types have a second array for that, if any of their values may be missing.
#pragma once

#include "array/frame/lazy_dictionary.hpp"
#include "array/lower/expression.hpp"

#include <shoal/data_frame.hpp>

namespace shoal {

namespace detail {

struct ColumnParts {
  ColumnType type;
  Array values;                     // of an unsupported column, a deferred array that throws
  std::optional<Array> is_valid{};  // cut like the values
  LazyDictionary dictionary{};
  std::string refusal{};  // of an unsupported column, the message that it throws
};

struct HostColumnParts {
  ColumnType type;
  HostArray values;
  std::optional<HostArray> is_valid{};
  LazyDictionary dictionary{};  // which is ready
};

}  // namespace detail

using detail::ColumnParts;
using detail::HostColumnParts;
using NamedColumns = std::vector<std::pair<std::string, Column>>;

const ColumnParts& parts_of(const Column& column);
Column column_of(ColumnParts parts);
const HostColumnParts& parts_of(const HostColumn& column);
HostFrame host_frame_of(const std::vector<std::pair<std::string, HostColumnParts>>& columns);

NamedColumns columns_of(const DataFrame& frame);
const Cuts& partitions_of(const Column& column);
Cuts partitions_of(const DataFrame& frame);
// False where its parts alone show that no value is missing.
bool may_be_missing(const Column& column);

// Whatever needs its values throws Errc::invalid_argument with this message, which names the column and its type.
Column unsupported_column(const Cuts& partitions, std::string message);
// The parts of a column whose values an operation needs. An unsupported column throws its message at once.
const ColumnParts& supported_parts_of(const Column& column);

// Selects, repeats, reorders or recuts the rows of an array of one axis, whatever its dtype.
using RowMap = std::function<Array(const Array& rows)>;
Column with_rows(const Column& column, const RowMap& map);
DataFrame with_rows(const DataFrame& frame, const RowMap& map);

// The column, also missing where `is_present` is false. Integers and bools become at least MissingAs::nan.
Column missing_unless(const Column& column, const Array& is_present);
// Rows of its type that are all missing, with the same change to integers and bools.
Column all_missing_like(const Column& column, const Cuts& partitions);

// The same values with one type, and for strings with one dictionary. Numbers promote as in NumPy, and timestamps take
// the finest unit. If the kinds do not go together, the error begins with `subject`.
std::vector<Column> in_common_type(std::span<const Column> columns, std::string_view subject);
// The rows of each in turn, in their common type.
Column concat_columns(std::span<const Column> columns, std::string_view subject);

}  // namespace shoal
