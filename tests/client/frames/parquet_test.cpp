#include "storage/objects/folder_walk.hpp"
#include "storage/tables/find_files.hpp"
#include "storage/tables/parquet_folder.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/test_cluster.hpp"

#include <boost/asio/use_future.hpp>

#include <algorithm>
#include <fstream>

namespace shoal::test {
namespace {

namespace fs = std::filesystem;
using boost::asio::use_future;

struct ParquetTest : TestCluster {
  explicit ParquetTest(DeviceKind device = DeviceKind::cpu) : TestCluster(device, 2) {}

  TempFolder folder;
  fs::path path = folder.path() / "table";
};

DataFrame every_kind(std::int64_t rows) {
  const auto row = arange(rows, {.chunks = rows / 2});
  std::vector<std::optional<std::string>> texts(rows);
  for (std::int64_t index = 1; index < rows; ++index) texts[index] = std::to_string(index * 7 % rows);
  return DataFrame::from_columns({{"row", row},
                                  {"small", Column(row.astype(DType::int8)).where(row % 3 != 0)},
                                  {"half", Column((row % 64).astype(DType::float16)).where(row % 5 != 0)},
                                  {"odd", Column(row % 2 == 1).where(row % 7 != 0)},
                                  {"time", Column::timestamps(row, TimeUnit::us, "UTC")},
                                  {"text", Column::strings(texts)}});
}

void check_same(const HostFrame& found, const HostFrame& wanted) {
  REQUIRE(found.columns() == wanted.columns());
  for (const auto& name : wanted.columns()) {
    INFO(name);
    const auto column = wanted.column(name);
    CHECK(to_string(found.column(name).type()) == to_string(column.type()));
    if (column.type().kind == ColumnKind::string) {
      CHECK(found.column(name).strings() == column.strings());
    } else {
      const auto same = [](double a, double b) { return a == b || (a != a && b != b); };
      CHECK(std::ranges::equal(found[name].to_vector<double>(), wanted[name].to_vector<double>(), same));
    }
  }
}

}  // namespace

TEST_ON_BOTH_DEVICES("a frame comes back from Parquet as it was written, however its row groups are cut") {
  const ParquetTest on(device);
  const auto frame = every_kind(10'000);
  const auto wanted = on.client.compute(frame);
  for (const auto& [group_rows, partition_rows, partitions] : {std::tuple(700, 2500, 6), std::tuple(5000, 2000, 6)}) {
    on.client.async_to_parquet(frame, on.path, {.row_group_size = group_rows, .overwrite = true}, use_future).get();
    const auto opened = on.client.async_read_parquet(on.path, {.partition_rows = partition_rows}, use_future).get();
    CHECK(opened.npartitions() == partitions);
    check_same(on.client.compute(opened), wanted);
  }
}

TEST_CASE("the filters of read_parquet must all hold, with those of any one list") {
  const ParquetTest on;
  on.client.to_parquet(every_kind(100), on.path, {.row_group_size = 10});
  const ReadParquetOptions options{.columns = "row",
                                   .filters = {{"small", Comparison::not_equal, {2}}},
                                   .any_filters = {{{"time", Comparison::less, {Timestamp{5, TimeUnit::us}}}},
                                                   {{"text", Comparison::equal, {"70", "x"}}}}};
  CHECK(on.ints(on.client.read_parquet(on.path, options)["row"]) == Ints{1, 4, 10});
  CHECK(on.client.read_parquet(on.path, {.filters = {{"row", Comparison::less, {}}}}).size() == 0);
  CHECK_FAILS(invalid_argument, "no column \"absent\"", on.client.read_parquet(on.path, {.columns = "absent"}));
}

TEST_CASE("a part that is stored twice does no harm, and a folder that lacks a part is not committed") {
  const TempFolder folder;
  const auto path = folder.path() / "table";
  const auto bytes = std::as_bytes(std::span("part"));
  std::vector<std::string> texts;
  {
    NewParquetFolder written(path, {}, false, 2);
    texts = written.texts();
    put_parquet_part(texts, 0, 2, bytes);
    put_parquet_part(texts, 0, 2, bytes);
    CHECK_FAILS(io, "finds 1 of the 2 files", written.commit());
  }
  CHECK_FAILS(io, "does not see", put_parquet_part(texts, 1, 2, bytes));
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("a committed folder holds nothing that a killed worker left") {
  const TempFolder folder;
  NewParquetFolder written(folder.path() / "table", {}, false, 1);
  std::ofstream(temporary_path_in(written.texts()[0])) << "half a part";
  put_parquet_part(written.texts(), 0, 1, std::as_bytes(std::span("part")));
  written.commit();
  CHECK(std::distance(fs::directory_iterator(folder.path() / "table"), {}) == 1);
}

TEST_CASE("natural order compares runs of digits as numbers of any length") {
  const std::vector<std::string> names{"a",  "a-1", "a01", "a1", "a1b", "a9", "a10", "a100000000000000000000",
                                       "ab", "é"};
  for (std::size_t a = 0; a < names.size(); ++a) {
    for (std::size_t b = 0; b < names.size(); ++b) CHECK(naturally_less(names[a], names[b]) == (a < b));
  }
}

}  // namespace shoal::test
