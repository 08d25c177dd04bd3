#pragma once

#include <shoal/array.hpp>
#include <shoal/column_type.hpp>

#include <optional>

namespace shoal {

namespace detail {
struct ColumnAccess;
struct ColumnParts;
}  // namespace detail

class ColumnOperand;

/// These skip missing values, except that `size` counts them. `var` and `std` divide by one less than the count.
enum class Aggregate { sum, count, size, mean, var, std, min, max, median, nunique };

/// pandas' name, such as "nunique".
std::string_view to_string(Aggregate how);

/// A column of a frame: numbers, timestamps or strings, any of which may be missing. It is a lazy, immutable handle.
class [[nodiscard]] Column {
 public:
  /// An empty handle. Using it throws.
  Column() noexcept = default;
  /// The array itself, which has one axis.
  Column(const Array& values);
  Column(const Column&) = default;
  Column(Column&&) noexcept = default;
  Column& operator=(const Column&) & = default;
  Column& operator=(Column&&) & noexcept = default;
  ~Column() = default;

  /// `ticks` are integers since 1970.
  static Column timestamps(const Column& ticks, TimeUnit unit, const std::string& timezone = {});
  static Column strings(const std::vector<std::optional<std::string>>& texts, const Chunks& chunks = {});
  /// Row i is `dictionary[codes[i]]`, or missing if its code is -1. The dictionary may be in any order.
  static Column from_codes(const Array& codes, const std::vector<std::string>& dictionary);

  ColumnType type() const;
  std::int64_t size() const;
  /// The numbers, the ticks or the codes, without a copy. A missing integer, bool or tick may have any value here.
  Array values() const;
  Array isna() const;
  Array notna() const;

  /// Missing where the condition is false.
  Column where(const Column& condition) const;
  Column where(const Column& condition, const ColumnOperand& otherwise) const;
  Column fillna(const ColumnOperand& value) const;
  Column isin(const std::vector<Literal>& candidates) const;
  /// Of numbers, or of the ticks of timestamps. Missing values stay missing.
  Column astype(DType dtype) const;
  Column abs() const;
  /// One row.
  Column aggregate(Aggregate how) const;

  /// Strings compare by their code points. What a missing value gives depends on `ColumnType::missing`.
  static Column compare(Comparison how, const ColumnOperand& a, const ColumnOperand& b);
  friend Column operator==(const ColumnOperand& a, const ColumnOperand& b) { return compare(Comparison::equal, a, b); }
  friend Column operator!=(const ColumnOperand& a, const ColumnOperand& b) {
    return compare(Comparison::not_equal, a, b);
  }
  friend Column operator<(const ColumnOperand& a, const ColumnOperand& b) { return compare(Comparison::less, a, b); }
  friend Column operator<=(const ColumnOperand& a, const ColumnOperand& b) {
    return compare(Comparison::less_equal, a, b);
  }
  friend Column operator>(const ColumnOperand& a, const ColumnOperand& b) { return compare(Comparison::greater, a, b); }
  friend Column operator>=(const ColumnOperand& a, const ColumnOperand& b) {
    return compare(Comparison::greater_equal, a, b);
  }

  /// An elementwise function of arrays, such as `pow`, on numbers. As in pandas, the result is missing where an operand
  /// is, unless the other operand decides it, as in `pow(missing, 0)`.
  using Function = Array (*)(const Operand& a, const Operand& b);
  static Column apply(Function function, const ColumnOperand& a, const ColumnOperand& b);
  static Column apply(Array (*function)(const Array& a), const Column& a);
  friend Column operator+(const ColumnOperand& a, const ColumnOperand& b) { return combine('+', a, b); }
  friend Column operator-(const ColumnOperand& a, const ColumnOperand& b) { return combine('-', a, b); }
  friend Column operator*(const ColumnOperand& a, const ColumnOperand& b) { return combine('*', a, b); }
  friend Column operator/(const ColumnOperand& a, const ColumnOperand& b) { return combine('/', a, b); }
  friend Column operator%(const ColumnOperand& a, const ColumnOperand& b) { return combine('%', a, b); }
  /// On bools, `missing & false` is false and `missing | true` is true.
  friend Column operator&(const ColumnOperand& a, const ColumnOperand& b) { return combine('&', a, b); }
  friend Column operator|(const ColumnOperand& a, const ColumnOperand& b) { return combine('|', a, b); }
  friend Column operator^(const ColumnOperand& a, const ColumnOperand& b) { return combine('^', a, b); }
  friend Column operator&&(const ColumnOperand& a, const ColumnOperand& b) { return combine('A', a, b); }
  friend Column operator||(const ColumnOperand& a, const ColumnOperand& b) { return combine('O', a, b); }
  Column operator-() const;
  Column operator~() const;
  Column operator!() const;

 private:
  friend struct detail::ColumnAccess;

  static Column combine(char symbol, const ColumnOperand& a, const ColumnOperand& b);

  std::shared_ptr<const detail::ColumnParts> parts_;
};

/// A column, an array, or a value that stands for every row. An array without axes stands for every row too.
class ColumnOperand {
 public:
  using Value = std::variant<Column, Array, Literal>;

  ColumnOperand(Column column) : value_(std::in_place_type<Column>, std::move(column)) {}
  ColumnOperand(Array array) : value_(std::in_place_type<Array>, std::move(array)) {}
  template <std::convertible_to<Literal> T>
  ColumnOperand(const T& literal) : value_(std::in_place_type<Literal>, literal) {}

  const Value& value() const noexcept { return value_; }

 private:
  Value value_;
};

}  // namespace shoal
