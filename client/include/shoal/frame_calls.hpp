#pragma once

#include <shoal/async.hpp>
#include <shoal/compute_options.hpp>
#include <shoal/frame_options.hpp>
#include <shoal/table_files.hpp>

#include <functional>

namespace shoal {
class Client;
}

namespace shoal::detail {

struct FrameCall;

/// The calls of a `Client` for frames. Each makes the runs that count the rows of its result, and returns a frame whose
/// columns are still lazy. While that frame lives, the workers keep the masks and row numbers that it refers to.
class FrameCalls {
  using Caller = std::shared_ptr<const Client>;
  template <class Result>
  using Work = std::function<Result(FrameCall& call)>;

  Caller frame_caller() const;
  template <class Token>
  auto start(Work<DataFrame> work, const ComputeOptions& compute, Token&& token) const {
    return initiate<DataFrame>(&begin_making, std::forward<Token>(token), frame_caller(), std::move(work), compute);
  }
  template <class Token>
  auto start(Work<void> work, const ComputeOptions& compute, Token&& token) const {
    return initiate<>(&begin_writing, std::forward<Token>(token), frame_caller(), std::move(work), compute);
  }

 public:
  /// The rows where the condition is true. A missing condition counts as false.
  DataFrame filter(const DataFrame& frame, const Column& condition, const ComputeOptions& compute = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_filter(const DataFrame& frame, const Column& condition, const ComputeOptions& compute = {},
                    Token&& token = {}) const {
    return start(filter_work(frame, condition), compute, std::forward<Token>(token));
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_filter(const DataFrame& frame, const Column& condition, Token&& token) const {
    return async_filter(frame, condition, {}, std::forward<Token>(token));
  }

  DataFrame dropna(const DataFrame& frame, const DropnaOptions& options = {}, const ComputeOptions& compute = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_dropna(const DataFrame& frame, const DropnaOptions& options = {}, const ComputeOptions& compute = {},
                    Token&& token = {}) const {
    return start(dropna_work(frame, options), compute, std::forward<Token>(token));
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_dropna(const DataFrame& frame, const DropnaOptions& options, Token&& token) const {
    return async_dropna(frame, options, {}, std::forward<Token>(token));
  }
  template <TokenBeside<DropnaOptions> Token>
  auto async_dropna(const DataFrame& frame, Token&& token) const {
    return async_dropna(frame, {}, {}, std::forward<Token>(token));
  }

  /// The rows that stay keep their order. Missing values equal each other.
  DataFrame drop_duplicates(const DataFrame& frame, const DropDuplicatesOptions& options = {},
                            const ComputeOptions& compute = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_drop_duplicates(const DataFrame& frame, const DropDuplicatesOptions& options = {},
                             const ComputeOptions& compute = {}, Token&& token = {}) const {
    return start(drop_duplicates_work(frame, options), compute, std::forward<Token>(token));
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_drop_duplicates(const DataFrame& frame, const DropDuplicatesOptions& options, Token&& token) const {
    return async_drop_duplicates(frame, options, {}, std::forward<Token>(token));
  }
  template <TokenBeside<DropDuplicatesOptions> Token>
  auto async_drop_duplicates(const DataFrame& frame, Token&& token) const {
    return async_drop_duplicates(frame, {}, {}, std::forward<Token>(token));
  }

  /// Each distinct row of these columns, and how often it appears in a last column, "count".
  DataFrame value_counts(const DataFrame& frame, const ColumnNames& columns, const ValueCountsOptions& options = {},
                         const ComputeOptions& compute = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_value_counts(const DataFrame& frame, const ColumnNames& columns, const ValueCountsOptions& options = {},
                          const ComputeOptions& compute = {}, Token&& token = {}) const {
    return start(value_counts_work(frame, columns, options), compute, std::forward<Token>(token));
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_value_counts(const DataFrame& frame, const ColumnNames& columns, const ValueCountsOptions& options,
                          Token&& token) const {
    return async_value_counts(frame, columns, options, {}, std::forward<Token>(token));
  }
  template <TokenBeside<ValueCountsOptions> Token>
  auto async_value_counts(const DataFrame& frame, const ColumnNames& columns, Token&& token) const {
    return async_value_counts(frame, columns, {}, {}, std::forward<Token>(token));
  }

  /// A row for each distinct key, in the order of the keys. It has the keys, and then the aggregations.
  DataFrame groupby(const DataFrame& frame, const ColumnNames& keys, const std::vector<Aggregation>& aggregations,
                    const GroupbyOptions& options = {}, const ComputeOptions& compute = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_groupby(const DataFrame& frame, const ColumnNames& keys, const std::vector<Aggregation>& aggregations,
                     const GroupbyOptions& options = {}, const ComputeOptions& compute = {}, Token&& token = {}) const {
    return start(groupby_work(frame, keys, aggregations, options), compute, std::forward<Token>(token));
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_groupby(const DataFrame& frame, const ColumnNames& keys, const std::vector<Aggregation>& aggregations,
                     const GroupbyOptions& options, Token&& token) const {
    return async_groupby(frame, keys, aggregations, options, {}, std::forward<Token>(token));
  }
  template <TokenBeside<GroupbyOptions> Token>
  auto async_groupby(const DataFrame& frame, const ColumnNames& keys, const std::vector<Aggregation>& aggregations,
                     Token&& token) const {
    return async_groupby(frame, keys, aggregations, {}, {}, std::forward<Token>(token));
  }

  /// pandas' join, in which missing keys equal each other. The rows are in pandas' order, unless one frame is small
  /// and the other large. They then follow the large frame, and the small frame's unmatched rows come last.
  DataFrame merge(const DataFrame& left, const DataFrame& right, const MergeOptions& options = {},
                  const ComputeOptions& compute = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_merge(const DataFrame& left, const DataFrame& right, const MergeOptions& options = {},
                   const ComputeOptions& compute = {}, Token&& token = {}) const {
    return start(merge_work(left, right, options), compute, std::forward<Token>(token));
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_merge(const DataFrame& left, const DataFrame& right, const MergeOptions& options, Token&& token) const {
    return async_merge(left, right, options, {}, std::forward<Token>(token));
  }
  template <TokenBeside<MergeOptions> Token>
  auto async_merge(const DataFrame& left, const DataFrame& right, Token&& token) const {
    return async_merge(left, right, {}, {}, std::forward<Token>(token));
  }

  /// The same rows, such that those with equal keys are in one partition. By default it has as many partitions.
  DataFrame shuffle(const DataFrame& frame, const ColumnNames& on, const FrameOptions& options = {},
                    const ComputeOptions& compute = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_shuffle(const DataFrame& frame, const ColumnNames& on, const FrameOptions& options = {},
                     const ComputeOptions& compute = {}, Token&& token = {}) const {
    return start(shuffle_work(frame, on, options), compute, std::forward<Token>(token));
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_shuffle(const DataFrame& frame, const ColumnNames& on, const FrameOptions& options, Token&& token) const {
    return async_shuffle(frame, on, options, {}, std::forward<Token>(token));
  }
  template <TokenBeside<FrameOptions> Token>
  auto async_shuffle(const DataFrame& frame, const ColumnNames& on, Token&& token) const {
    return async_shuffle(frame, on, {}, {}, std::forward<Token>(token));
  }

  /// A file, a folder or a glob, on disk or at an s3:// URL. The workers read the columns that a call needs, so they
  /// must see a file at the same path. If it changes before they do, that is Errc::data_lost.
  DataFrame read_parquet(const Paths& locations, const ReadParquetOptions& options = {},
                         const ComputeOptions& compute = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_read_parquet(const Paths& locations, const ReadParquetOptions& options = {},
                          const ComputeOptions& compute = {}, Token&& token = {}) const {
    return start(read_parquet_work(locations, options), compute, std::forward<Token>(token));
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_read_parquet(const Paths& locations, const ReadParquetOptions& options, Token&& token) const {
    return async_read_parquet(locations, options, {}, std::forward<Token>(token));
  }
  template <TokenBeside<ReadParquetOptions> Token>
  auto async_read_parquet(const Paths& locations, Token&& token) const {
    return async_read_parquet(locations, {}, {}, std::forward<Token>(token));
  }

  /// Goes through the files once, to count their rows and to find their columns' types. The rest is as for Parquet.
  DataFrame read_csv(const Paths& locations, const ReadCsvOptions& options = {},
                     const ComputeOptions& compute = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_read_csv(const Paths& locations, const ReadCsvOptions& options = {}, const ComputeOptions& compute = {},
                      Token&& token = {}) const {
    return start(read_csv_work(locations, options), compute, std::forward<Token>(token));
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_read_csv(const Paths& locations, const ReadCsvOptions& options, Token&& token) const {
    return async_read_csv(locations, options, {}, std::forward<Token>(token));
  }
  template <TokenBeside<ReadCsvOptions> Token>
  auto async_read_csv(const Paths& locations, Token&& token) const {
    return async_read_csv(locations, {}, {}, std::forward<Token>(token));
  }

  /// Writes a folder with a file for each partition, on disk or at an s3:// URL.
  void to_parquet(const DataFrame& frame, const std::filesystem::path& location, const ParquetOptions& options = {},
                  const ComputeOptions& compute = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_to_parquet(const DataFrame& frame, const std::filesystem::path& location,
                        const ParquetOptions& options = {}, const ComputeOptions& compute = {},
                        Token&& token = {}) const {
    return start(to_parquet_work(frame, location, options), compute, std::forward<Token>(token));
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_to_parquet(const DataFrame& frame, const std::filesystem::path& location, const ParquetOptions& options,
                        Token&& token) const {
    return async_to_parquet(frame, location, options, {}, std::forward<Token>(token));
  }
  template <TokenBeside<ParquetOptions> Token>
  auto async_to_parquet(const DataFrame& frame, const std::filesystem::path& location, Token&& token) const {
    return async_to_parquet(frame, location, {}, {}, std::forward<Token>(token));
  }

 private:
  static void begin_making(const Handler<DataFrame>& handler, const Caller& client, const Work<DataFrame>& work,
                           const ComputeOptions& compute);
  static void begin_writing(const Handler<>& handler, const Caller& client, const Work<void>& work,
                            const ComputeOptions& compute);

  static Work<DataFrame> filter_work(const DataFrame& frame, const Column& condition);
  static Work<DataFrame> dropna_work(const DataFrame& frame, const DropnaOptions& options);
  static Work<DataFrame> drop_duplicates_work(const DataFrame& frame, const DropDuplicatesOptions& options);
  static Work<DataFrame> value_counts_work(const DataFrame& frame, const ColumnNames& columns,
                                           const ValueCountsOptions& options);
  static Work<DataFrame> groupby_work(const DataFrame& frame, const ColumnNames& keys,
                                      const std::vector<Aggregation>& aggregations, const GroupbyOptions& options);
  static Work<DataFrame> merge_work(const DataFrame& left, const DataFrame& right, const MergeOptions& options);
  static Work<DataFrame> shuffle_work(const DataFrame& frame, const ColumnNames& on, const FrameOptions& options);
  static Work<DataFrame> read_parquet_work(const Paths& locations, const ReadParquetOptions& options);
  static Work<DataFrame> read_csv_work(const Paths& locations, const ReadCsvOptions& options);
  static Work<void> to_parquet_work(const DataFrame& frame, const std::filesystem::path& location,
                                    const ParquetOptions& options);
};

}  // namespace shoal::detail
