#pragma once

#include <shoal/dtype.hpp>
#include <shoal/named_only.hpp>
#include <shoal/scalar.hpp>

#include <chrono>
#include <string>
#include <variant>

namespace shoal {

enum class TimeUnit { s, ms, us, ns };

enum class ColumnKind {
  number,       ///< Any dtype, bool too. NaN is the missing value of floats and of complex numbers.
  timestamp,    ///< int64 ticks since 1970, in UTC if there is a time zone.
  string,       ///< int32 codes into a sorted dictionary. The code of a missing value is -1.
  unsupported,  ///< A column of a file or a stream that shoal cannot hold. Only a call that needs its values fails.
};

/// Which of pandas' two kinds of missing value a column has. An operation's result has the last of its operands' kinds.
enum class MissingAs {
  unknown,  ///< As `nan`, but an integer or bool column keeps its dtype in pandas unless it has a missing value.
  nan,      ///< A missing value is unequal to everything. pandas holds such integers as float64.
  na,       ///< A comparison with a missing value is missing, as in pandas' Int64 and its other nullable dtypes.
};

struct ColumnType {
  SHOAL_NAMED_ONLY;
  ColumnKind kind = ColumnKind::number;
  DType dtype = DType::float64;  ///< Of the values, the ticks or the codes.
  TimeUnit unit = TimeUnit::ns;
  std::string timezone{};
  MissingAs missing = MissingAs::unknown;
  /// Strings go to Arrow and Parquet as a dictionary, and so to pandas as a category.
  bool categorical = false;
};

/// Such as "int64", "string" or "timestamp[us, UTC]".
std::string to_string(const ColumnType& type);

struct Timestamp {
  std::int64_t ticks = 0;  ///< Since 1970.
  TimeUnit unit = TimeUnit::ns;
};

/// One number, string or time, to compare a column with or to fill it.
class Literal {
 public:
  using Value = std::variant<Scalar, std::string, Timestamp>;

  Literal(Scalar number) : value_(number) {}
  template <class T>
    requires std::is_arithmetic_v<T> || detail::ComplexNumber<T>
  Literal(T number) : value_(Scalar(number)) {}
  Literal(std::string text) : value_(std::move(text)) {}
  Literal(std::string_view text) : value_(std::string(text)) {}
  Literal(const char* text) : value_(std::string(text)) {}
  Literal(Timestamp time) : value_(time) {}
  template <class Duration>
  Literal(std::chrono::sys_time<Duration> time) : value_(in_its_unit(time.time_since_epoch())) {}

  const Value& value() const noexcept { return value_; }

 private:
  template <class Duration>
  static Timestamp in_its_unit(Duration time) {
    if constexpr (std::is_convertible_v<Duration, std::chrono::seconds>) {
      return {std::chrono::seconds(time).count(), TimeUnit::s};
    } else if constexpr (std::is_convertible_v<Duration, std::chrono::microseconds>) {
      return {std::chrono::microseconds(time).count(), TimeUnit::us};
    } else {
      return {std::chrono::duration_cast<std::chrono::nanoseconds>(time).count(), TimeUnit::ns};
    }
  }

  Value value_;
};

enum class Comparison { equal, not_equal, less, less_equal, greater, greater_equal };

}  // namespace shoal
