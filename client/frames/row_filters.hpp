// The filters of read_parquet, for row groups and for rows.
#pragma once

#include "storage/tables/parquet_format.hpp"

#include <shoal/table_files.hpp>

namespace shoal {

// What is known of a column in some rows.
struct KnownValues {
  bool are_all_missing = false;
  std::optional<ValueBounds> bounds{};
  DType dtype = DType::float64;  // in which the frame holds them
};

std::set<std::string> filtered_columns(const ReadParquetOptions& options);
// False only if none of the rows can pass.
bool may_pass(const ReadParquetOptions& options, const std::function<KnownValues(const std::string& column)>& known);
// Whether each row passes.
Column passing_rows(const ReadParquetOptions& options, const DataFrame& frame);

}  // namespace shoal
