#pragma once

#include <shoal/array.hpp>
#include <shoal/host_array.hpp>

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

/// Named columns of one length, partitioned alike. Like an Array it is a lazy, immutable handle.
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

  std::vector<std::string> columns() const;
  /// The number of rows.
  std::int64_t size() const;
  std::int64_t npartitions() const;

  /// Takes time logarithmic in the number of columns, as does `assign`.
  Array operator[](const std::string& column) const;
  /// These columns, in this order.
  DataFrame select(const std::vector<std::string>& columns) const;
  /// With this column added or replaced. A number, or an array without axes, fills every row.
  DataFrame assign(const std::string& column, const Operand& values) const;

  /// Each gives one row, and skips NaN as pandas does. Where no value is left, a sum and a count are 0, and the others
  /// NaN.
  DataFrame sum() const;
  DataFrame mean() const;
  DataFrame min() const;
  DataFrame max() const;
  DataFrame count() const;

 private:
  struct State;

  const State& checked() const;
  DataFrame reduce(Array (*to_value)(const Array&)) const;

  std::shared_ptr<const State> state_;
};

/// A computed frame in the caller's memory.
class [[nodiscard]] HostFrame {
 public:
  /// An empty handle. Using it throws.
  HostFrame() noexcept = default;
  HostFrame(const HostFrame&) = default;
  HostFrame(HostFrame&&) noexcept = default;
  HostFrame& operator=(const HostFrame&) & = default;
  HostFrame& operator=(HostFrame&&) & noexcept = default;
  ~HostFrame() = default;

  std::vector<std::string> columns() const;
  HostArray operator[](const std::string& column) const;

 private:
  friend struct detail::Access;

  struct Columns {
    void emplace_back(const std::string& name, HostArray values);

    std::vector<std::string> names;
    std::map<std::string, HostArray> by_name;
  };

  Columns columns_;
};

/// A table as pandas prints one. Of more than 60 rows, it shows the first and the last five.
std::string to_string(const HostFrame& frame);
std::ostream& operator<<(std::ostream& out, const HostFrame& frame);

}  // namespace shoal
