#pragma once

#include <shoal/column_type.hpp>
#include <shoal/host_array.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shoal {

namespace detail {
struct ColumnAccess;
struct HostColumnParts;
struct HostColumns;
}  // namespace detail

/// A computed column in the caller's memory. Copies share the values, which never change.
class [[nodiscard]] HostColumn {
 public:
  /// An empty handle. Using it throws.
  HostColumn() noexcept = default;

  ColumnType type() const;
  std::int64_t size() const;
  /// The numbers, the ticks or the codes. A missing integer, bool or tick may have any value here.
  HostArray values() const;
  /// A bool for each row.
  HostArray isna() const;
  /// Of a column of strings: each row, and the sorted strings to which the codes refer.
  std::vector<std::optional<std::string>> strings() const;
  std::vector<std::string> dictionary() const;

 private:
  friend struct detail::ColumnAccess;

  std::shared_ptr<const detail::HostColumnParts> parts_;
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
  /// The number of rows.
  std::int64_t size() const;
  HostColumn column(const std::string& name) const;
  /// The column as an array, as `DataFrame::operator[]` gives it.
  HostArray operator[](const std::string& column) const;

 private:
  friend struct detail::ColumnAccess;

  std::shared_ptr<const detail::HostColumns> columns_;
};

/// A table as pandas prints one. Of more than 60 rows, it shows the first and the last five.
std::string to_string(const HostFrame& frame);
std::ostream& operator<<(std::ostream& out, const HostFrame& frame);

}  // namespace shoal
