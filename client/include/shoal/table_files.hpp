// The options of the calls in <shoal/frame_calls.hpp> that read and write files, and Arrow's C stream interface.
#pragma once

#include <shoal/data_frame.hpp>
#include <shoal/storage_options.hpp>

/// <arrow/c/abi.h>, nanoarrow and DuckDB each define it.
struct ArrowArrayStream;

namespace shoal {

/// Holds for a row whose value is not missing, and compares so with any of the values.
struct RowFilter {
  std::string column;
  Comparison how;
  std::vector<Literal> values;
};

struct ReadParquetOptions {
  SHOAL_NAMED_ONLY;
  ColumnNames columns{};  ///< By default, all.
  /// Keeps the rows for which all of these hold. Row groups that their statistics rule out are not read.
  std::vector<RowFilter> filters{};
  /// The same, for the rows for which all the filters of any one list hold.
  std::vector<std::vector<RowFilter>> any_filters{};
  /// Small row groups of a file are joined into partitions of up to this many rows.
  std::optional<std::int64_t> partition_rows{};
  /// Refuses a page whose checksum is wrong, if its writer gave it one.
  bool page_checksum_verification = false;
  /// For the INT96 timestamps of Spark and Impala. Nanoseconds reach only from 1677 to 2262.
  TimeUnit coerce_int96_timestamp_unit = TimeUnit::ns;
  StoreOptions store{};
};

struct ParquetOptions {
  SHOAL_NAMED_ONLY;
  /// "snappy", "zstd", "gzip", "lz4", "brotli" or "none".
  std::string compression = "snappy";
  std::optional<std::int64_t> row_group_size{};  ///< In rows, at most.
  /// Without this, it is an error if Parquet files are there already. Anything else is never replaced.
  bool overwrite = false;
  StoreOptions store{};
};

/// What is not given is worked out from the file. The names are those of pandas.
struct ReadCsvOptions {
  SHOAL_NAMED_ONLY;
  std::optional<char> sep{};
  std::optional<char> decimal{};
  char quotechar = '"';
  std::optional<std::int64_t> skiprows{};  ///< The lines above the header.
  bool header = true;
  std::vector<std::string> names{};  ///< In place of the header's.
  ColumnNames usecols{};
  std::map<std::string, ColumnType> dtype{};  ///< The empty name stands for all the other columns.
  ColumnNames parse_dates{};
  std::vector<std::string> na_values{};
  bool keep_default_na = true;
  std::optional<char> thousands{};
  std::optional<std::int64_t> skipfooter{};  ///< The lines below the last row.
  std::optional<bool> skipinitialspace{};
  std::optional<bool> skip_blank_lines{};  ///< Also those that have only separators.
  /// Fills short rows with missing values, and drops the empty fields at the end of long ones.
  bool ragged_rows = false;
  std::string encoding = "utf-8";
  std::optional<std::int64_t> blocksize{};  ///< The bytes of text in a partition.
  StoreOptions store{};
};

/// Reads the stream to its end, and releases it, also if it throws. The frame has its own copy of the values.
DataFrame from_arrow(ArrowArrayStream* stream, const FrameOptions& options = {});
/// Fills `stream`, which keeps the frame's values until it is released.
void to_arrow(const HostFrame& frame, ArrowArrayStream* stream);

}  // namespace shoal
