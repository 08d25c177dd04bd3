#include "client/frames/stored_table.hpp"
#include "storage/csv/csv_partition.hpp"
#include "storage/csv/csv_table.hpp"
#include "storage/tables/find_files.hpp"

#include <shoal/frame_calls.hpp>

#include <atomic>
#include <mutex>

namespace shoal {
namespace {

// Gives the strings of a block, for one column at a time. Finding them parses the whole block, so each parse takes all
// the columns that are expected, and at least four times as many columns as the parse before. A call that needs one
// column then reads only that, and one that asks for thousands in turn parses the block a few times.
class StringsAhead {
 public:
  explicit StringsAhead(std::shared_ptr<const CsvTable> table)
      : table_(std::move(table)), blocks_(table_->blocks.size()), is_expected_(table_->columns.size()) {}

  void expect(std::size_t column) { is_expected_[column] = true; }

  LocalStrings take(std::size_t block, std::size_t column) {
    auto& [mutex, ready, is_parsed, next_count] = blocks_[block];
    const std::scoped_lock lock(mutex);
    if (!ready.contains(column)) {
      const auto& all = table_->columns;
      is_parsed.resize(all.size());
      std::vector<std::size_t> columns{column};
      for (std::size_t step = 1; step < all.size(); ++step) {
        const auto other = (column + step) % all.size();
        if (all[other].type.kind != ColumnKind::string || is_parsed[other]) continue;
        if (columns.size() < next_count || is_expected_[other]) columns.push_back(other);
      }
      auto strings = csv_strings(*table_, block, columns);
      for (std::size_t i = 0; i < columns.size(); ++i) {
        is_parsed[columns[i]] = true;
        ready[columns[i]] = std::move(strings[i]);
      }
      next_count = std::min(4 * next_count, all.size());
    }
    return std::move(ready.extract(column).mapped());
  }

 private:
  struct Block {
    std::mutex mutex;
    std::map<std::size_t, LocalStrings> ready;
    std::vector<bool> is_parsed;
    std::size_t next_count = 1;
  };

  std::shared_ptr<const CsvTable> table_;
  std::vector<Block> blocks_;
  std::vector<std::atomic<bool>> is_expected_;
};

CsvSettings settings_of(const ReadCsvOptions& options) {
  return {.separator = options.sep,
          .decimal = options.decimal,
          .quote = options.quotechar,
          .lines_above = options.skiprows,
          .lines_below = options.skipfooter,
          .drops_leading_space = options.skipinitialspace,
          .skips_blank_rows = options.skip_blank_lines,
          .has_header = options.header,
          .is_ragged = options.ragged_rows,
          .names = options.names,
          .used = options.usecols.all(),
          .types = options.dtype,
          .dates = options.parse_dates.all(),
          .spelling = {.thousands = options.thousands.value_or(0),
                       .has_default_na = options.keep_default_na,
                       .na_values = options.na_values},
          .encoding = options.encoding,
          .block_bytes = options.blocksize};
}

DataFrame frame_of(const std::shared_ptr<const CsvTable>& table, std::vector<std::string> stores) {
  StoredTable stored{.routine = {.name = "read_csv", .texts = std::move(stores)}};
  for (const auto& column : table->columns) stored.columns.push_back({column.name, column.type, column.has_validity});
  for (const auto& block : table->blocks) stored.partition_rows.push_back(block.rows);
  if (table->blocks.empty()) stored.partition_rows.push_back(0);
  stored.arguments = [table](std::int64_t block, std::span<const std::size_t> columns) {
    return csv_arguments(*table, block, columns);
  };
  const auto strings = std::make_shared<StringsAhead>(table);
  stored.strings = [strings](std::int64_t block, std::size_t column) { return strings->take(block, column); };
  stored.expect_strings = [strings](std::size_t column) { strings->expect(column); };
  return DataFrame::from_columns(lazy_columns(std::move(stored)));
}

}  // namespace

detail::FrameCalls::Work<DataFrame> detail::FrameCalls::read_csv_work(const Paths& locations,
                                                                      const ReadCsvOptions& options) {
  return [locations, options](FrameCall&) {
    auto found = find_files(locations.all(), options.store);
    auto table = open_csv(std::move(found.files), settings_of(options));
    return frame_of(std::make_shared<const CsvTable>(std::move(table)), std::move(found.stores));
  };
}

}  // namespace shoal
