#pragma once

#include "client/frames/folder_columns.hpp"
#include "client/frames/row_filters.hpp"
#include "client/frames/stored_table.hpp"

namespace shoal {

// A column of a table, which each of its files may lack, or have in another type.
struct SharedColumn {
  StoredColumn stored{};
  bool is_ordered = false;
  // Of each file: its column of this name, or null if all its rows are missing. It is empty for a folder's column.
  std::vector<const ParquetColumn*> in_files{};
  std::vector<std::optional<Literal>> in_folders{};

  KnownValues known(std::size_t file, std::size_t group) const;
};

// The files of one table, with the columns that the options select or filter by. The columns point into the footers.
struct ParquetFiles {
  // Leaves out the files that the filters rule out by their folders.
  ParquetFiles(const Paths& locations, const ReadParquetOptions& options);
  ParquetFiles(const ParquetFiles&) = delete;
  ParquetFiles& operator=(const ParquetFiles&) = delete;

  std::vector<std::string> stores;
  std::vector<TableFile> files;
  std::vector<ParquetFooter> footers;
  std::vector<SharedColumn> columns;
};

}  // namespace shoal
