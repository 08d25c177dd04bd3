// A task that writes one partition as a file of a NewParquetFolder.
//
// Texts: the folder's two, the compression, and a description of the columns.
// Arguments: the partition, the number of partitions, its rows, and the most rows in a row group.
// Inputs: for each column its values, then its validity if it has that, and for strings the offsets and the bytes of
// the dictionary.
#pragma once

#include "routines/base/routine_call.hpp"

#include <shoal/column_type.hpp>

namespace shoal {

class Device;

struct WrittenColumn {
  std::string name;
  ColumnType type;
  bool has_validity;
};

// Throws by name for a column that Parquet cannot hold.
std::string describe_columns(std::span<const WrittenColumn> columns);

void write_parquet_part(Device& device, const RoutineCall& call);

}  // namespace shoal
