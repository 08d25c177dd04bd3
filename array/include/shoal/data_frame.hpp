#pragma once

#include <shoal/column.hpp>
#include <shoal/host_frame.hpp>

#include <map>
#include <memory>
#include <string>
#include <utility>

namespace shoal {

struct FrameOptions {
  SHOAL_NAMED_ONLY;
  /// Cut the rows into this many even partitions. By default they are cut like the first column.
  std::optional<std::int64_t> npartitions{};
};

/// The name of one column, or those of several.
class ColumnNames {
 public:
  ColumnNames() = default;
  ColumnNames(const char* one) : all_{one} {}
  ColumnNames(std::string one) : all_{std::move(one)} {}
  ColumnNames(std::initializer_list<std::string> several) : all_(several) {}
  ColumnNames(std::vector<std::string> several) : all_(std::move(several)) {}

  const std::vector<std::string>& all() const noexcept { return all_; }

 private:
  std::vector<std::string> all_;
};

struct SortValuesOptions {
  SHOAL_NAMED_ONLY;
  /// One for all the keys, or one for each.
  std::vector<bool> ascending{true};
  /// Missing values come last otherwise, in either direction.
  bool na_first = false;
};

/// Named columns of one length, partitioned alike. Like an Array it is a lazy, immutable handle. The operations whose
/// number of rows depends on values, such as filters and joins, are calls on a `Client` (<shoal/frame_calls.hpp>).
class [[nodiscard]] DataFrame {
 public:
  /// An empty handle. Using it throws.
  DataFrame() noexcept = default;
  DataFrame(const std::vector<std::pair<std::string, Array>>& columns, const FrameOptions& options = {});
  DataFrame(const DataFrame&) = default;
  DataFrame(DataFrame&&) noexcept = default;
  DataFrame& operator=(const DataFrame&) & = default;
  DataFrame& operator=(DataFrame&&) & noexcept = default;
  ~DataFrame() = default;

  static DataFrame from_columns(const std::vector<std::pair<std::string, Column>>& columns,
                                const FrameOptions& options = {});

  std::vector<std::string> columns() const;
  /// The number of rows.
  std::int64_t size() const;
  std::int64_t npartitions() const;

  /// Takes time logarithmic in the number of columns, as does `assign`.
  Column column(const std::string& name) const;
  /// A column as an array. One without missing values is not copied. Integers and bools that may be missing become
  /// float64 with NaN, and timestamps give their ticks, with the least int64 where they are missing. Strings throw.
  Array operator[](const std::string& column) const;
  /// These columns, in this order.
  DataFrame select(const std::vector<std::string>& columns) const;
  DataFrame drop(const ColumnNames& columns) const;
  /// From old names to new ones. A name that no column has is ignored.
  DataFrame rename(const std::map<std::string, std::string>& names) const;
  /// With this column added or replaced. A number, a string, a time or an array without axes fills every row.
  DataFrame assign(const std::string& column, const Operand& values) const;
  template <std::convertible_to<ColumnOperand> Values>
    requires(!std::convertible_to<Values, Operand>)
  DataFrame assign(const std::string& column, const Values& values) const {
    return assign_column(column, values);
  }
  /// In every column that may have missing values. One that cannot hold the value throws.
  template <std::convertible_to<Literal> Value>
  DataFrame fillna(const Value& value) const {
    return fill_all(value);
  }
  DataFrame fillna(const std::map<std::string, Literal>& values) const;

  /// A negative count means all but so many.
  DataFrame head(std::int64_t rows = 5) const;
  DataFrame tail(std::int64_t rows = 5) const;
  DataFrame repartition(std::int64_t npartitions) const;
  /// Rows with equal keys keep their order.
  DataFrame sort_values(const ColumnNames& by, const SortValuesOptions& options = {}) const;

  /// Each gives one row, and skips missing values as pandas does. Where no value is left, a sum and a count are 0, and
  /// the others are missing.
  DataFrame aggregate(Aggregate how) const;
  DataFrame sum() const;
  DataFrame mean() const;
  DataFrame min() const;
  DataFrame max() const;
  DataFrame count() const;
  /// The count, mean, std, min, quartiles and max of each column of real numbers, in eight rows that a first column,
  /// "statistic", names.
  DataFrame describe() const;

 private:
  struct State;

  const State& checked() const;
  DataFrame assign_column(const std::string& column, const ColumnOperand& values) const;
  DataFrame fill_all(const Literal& value) const;

  std::shared_ptr<const State> state_;
};

namespace detail {
DataFrame concat_frames(const std::vector<DataFrame>& frames);
}

/// The rows of each frame in turn. A column is missing in the rows of a frame that lacks it.
template <class = void>  // so that `concat({})` still means arrays
DataFrame concat(const std::vector<DataFrame>& frames) {
  return detail::concat_frames(frames);
}

}  // namespace shoal
