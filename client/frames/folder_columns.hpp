// Hive's way to store a column: each file lies in a folder whose name is "key=value".
#pragma once

#include <shoal/column_type.hpp>

#include <optional>
#include <span>
#include <vector>

namespace shoal {

struct FolderColumn {
  std::string name{};
  // int32 if every value is such a number, and otherwise categorical strings.
  ColumnType type{};
  std::vector<std::optional<Literal>> values{};  // of each file
};

// From FoundFiles::folders.
std::vector<FolderColumn> folder_columns(std::span<const std::string> folders);

}  // namespace shoal
