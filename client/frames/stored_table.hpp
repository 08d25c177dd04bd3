// How a table in files becomes a lazy frame, whatever its format.
#pragma once

#include "array/frame/column_parts.hpp"
#include "storage/tables/local_strings.hpp"

namespace shoal {

struct StoredColumn {
  std::string name{};
  ColumnType type{};
  bool has_validity = false;  // for integers, bools and timestamps of which some may be missing
  std::string problem{};      // the message of an unsupported column
};

struct StoredTable {
  std::vector<StoredColumn> columns{};
  Dims partition_rows{};  // at least one, and any may be zero
  // Its row in routines/table.cpp calls read_partition() of storage/tables/partition_task.hpp.
  Routine routine{};
  // Whether a column is as cheap to read alone. Each then has its own tasks. Otherwise one task decodes all the columns
  // of a partition that a call needs.
  bool is_columnar = false;
  // The format's own arguments for the task that decodes these columns, in this order, of a partition that has rows.
  std::function<Words(std::int64_t partition, std::span<const std::size_t> columns)> arguments{};
  // The strings of a partition that has rows. It is called in the client, on several threads at once, when a call first
  // needs that column.
  std::function<LocalStrings(std::int64_t partition, std::size_t column)> strings{};
  // If there is one, it is told of each column of strings that a call needs, before any of their strings are asked for.
  std::function<void(std::size_t column)> expect_strings{};
};

// Reads nothing.
NamedColumns lazy_columns(StoredTable stored);

}  // namespace shoal
