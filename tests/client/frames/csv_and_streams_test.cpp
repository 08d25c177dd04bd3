#include "core/os/awaited.hpp"
#include "storage/tables/arrow_abi.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/test_cluster.hpp"

#include <boost/asio/use_future.hpp>

#include <array>
#include <cerrno>
#include <random>

namespace shoal::test {
namespace {

using Texts = std::vector<std::optional<std::string>>;

// The table, or the refusal.
std::string outcome_of(const Client& client, const std::filesystem::path& path, const ReadCsvOptions& options) {
  DataFrame frame;
  try {
    frame = client.read_csv(path, options);
  } catch (const Error& error) {
    CHECK(std::string_view(error.what()).find("\": line ") != std::string_view::npos);
    CHECK(std::string_view(error.what()).find("Arrow") == std::string_view::npos);
    return "refused";
  }
  return to_string(client.compute(frame));
}

}  // namespace

TEST_ON_BOTH_DEVICES("the workers parse each kind of column from the blocks of a CSV file") {
  const TestCluster on(device, 2);
  const TempFolder folder;
  const auto path = folder.write("a.csv",
                                 "Sales\r\nn;price;city;paid;day\r\n1;2,5;\"Os\nlo\";True;1970-01-02\r\n;;;;\r\n"
                                 "2;4;;;\r\n3;-0,25;Lima;false;1970-01-01");
  const auto lazy =
      on.client.async_read_csv(path, {.parse_dates = "day", .blocksize = 8}, boost::asio::use_future).get();
  CHECK(lazy.npartitions() == 3);
  const auto frame = on.client.compute(lazy);
  CHECK(frame["n"].to_vector<std::int64_t>() == Ints{1, 2, 3});
  CHECK(frame["price"].to_vector<double>() == Reals{2.5, 4, -0.25});
  CHECK(frame.column("city").strings() == Texts{"Os\nlo", std::nullopt, "Lima"});
  CHECK(frame.column("paid").isna().to_vector<std::int64_t>() == Ints{0, 1, 0});
  CHECK(frame["day"][0].item<std::int64_t>() == 86'400'000'000);
}

TEST_CASE("a damaged CSV file is read or refused alike in blocks of any size") {
  const TestCluster on(DeviceKind::cpu, 1);
  const TempFolder folder;
  constexpr std::array damage{",", "\"", "\"\"", "\n", "\r", " ", ";", "\t", "\xc3", "-", ".", "e", ",,\n"};
  std::mt19937 random(1);
  int refused = 0;
  constexpr int files = 150;
  for (int file = 0; file < files; ++file) {
    std::string text = "n,word,x\r\n1,\"a,\"\"b\"\"\",2.5\r\n2,\"c\r\nd\",\r\n3,e,1e3\r\n";
    for (int edit = 0; edit <= file % 2; ++edit) {
      const auto place = random() % text.size();
      const auto length = random() % 2;
      text.replace(place, length, damage[random() % damage.size()]);
    }
    INFO(text);
    const auto path = folder.write(std::to_string(file), text);
    const auto whole = outcome_of(on.client, path, {.ragged_rows = file % 3 == 0});
    CHECK(outcome_of(on.client, path, {.ragged_rows = file % 3 == 0, .blocksize = 1 + file % 20}) == whole);
    refused += whole == "refused" ? 1 : 0;
  }
  CHECK(refused > 0);
  CHECK(refused < files);
}

TEST_CASE("the pass over a CSV file stops when its caller is interrupted") {
  const TestCluster on(DeviceKind::cpu, 1);
  const TempFolder folder;
  std::string text = "n\n";
  for (int row = 0; row < 20'000; ++row) text += "1\n";
  const auto path = folder.write("a.csv", text);
  const Supervisor supervisor([questions = 0]() mutable { return ++questions > 10; });
  CHECK_FAILS(cancelled, "cancelled", on.client.read_csv(path, {.blocksize = 2}));
}

TEST_CASE("a frame comes back through an Arrow stream, whose columns outlive the stream and the frame") {
  const TestCluster on(DeviceKind::cpu, 1);
  const Column numbers = arange(3);
  const auto frame = DataFrame::from_columns({{"n", numbers.where(numbers != 1)},
                                              {"b", numbers > 0},
                                              {"s", Column::strings({"a longer string", std::nullopt, ""})},
                                              {"t", Column::timestamps(numbers, TimeUnit::ms, "UTC")}});
  OwnedStream stream;
  to_arrow(on.client.compute(frame), stream.get());
  const auto back = from_arrow(stream.get(), {.npartitions = 2});
  CHECK(!stream);
  CHECK(back.npartitions() == 2);
  CHECK(to_string(on.client.compute(back)) == to_string(on.client.compute(frame)));

  OwnedBatch ticks;
  {
    OwnedStream again;
    OwnedBatch batch;
    to_arrow(on.client.compute(frame), again.get());
    REQUIRE(again->get_next(again.get(), batch.get()) == 0);
    ticks = OwnedBatch(batch->children[3]);
  }
  CHECK(static_cast<const std::int64_t*>(ticks->buffers[1])[2] == 2);
}

TEST_CASE("a stream that fails is released, and its message is the error") {
  bool is_released = false;
  ArrowArrayStream stream{.get_schema = [](ArrowArrayStream*, ArrowSchema*) { return EIO; },
                          .get_next = nullptr,
                          .get_last_error = [](ArrowArrayStream*) { return "the disk is gone"; },
                          .release = [](ArrowArrayStream* self) { *static_cast<bool*>(self->private_data) = true; },
                          .private_data = &is_released};
  CHECK_FAILS(io, "the disk is gone", from_arrow(&stream));
  CHECK(is_released);
  CHECK_FAILS(invalid_argument, "released already", from_arrow(&stream));
}

}  // namespace shoal::test
