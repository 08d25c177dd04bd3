#include "array/frame/column_parts.hpp"

#include "core/base/text_order.hpp"
#include "tests/support/test_cluster.hpp"

#include <boost/asio/use_future.hpp>
#include <fmt/format.h>

#include <cmath>
#include <future>
#include <random>
#include <set>

namespace shoal::test {
namespace {

using Names = std::vector<std::string>;
using Texts = std::vector<std::optional<std::string>>;

Column lazy_strings(const Array& codes, std::function<Dictionary()> make) {
  return column_of({{.kind = ColumnKind::string}, codes.astype(DType::int32), {}, LazyDictionary(std::move(make))});
}

}  // namespace

TEST_CASE("a dictionary has each string once, in the order of its bytes") {
  std::mt19937 random(1);
  Names all(5000);
  for (auto& text : all) {
    text.assign(random() % 3 * 6, 'p');
    for (auto length = random() % 6; length > 0; --length) text += std::string_view("\0a\xff", 3)[random() % 3];
  }
  const std::vector<std::string_view> texts(all.begin(), all.end());
  const std::set expected(texts.begin(), texts.end());
  std::vector<std::int32_t> ranks(texts.size());
  CHECK(std::ranges::equal(sorted_distinct(texts, ranks), expected));

  const auto whole = Dictionary::of(texts);
  CHECK(std::ranges::equal(texts, ranks, {}, [&](auto text) { return *whole.find(text); }));
  CHECK(whole.find("b") == std::nullopt);
  const auto few = Dictionary::of({texts.begin(), texts.begin() + 20});
  const auto rest = Dictionary::of({texts.begin() + 20, texts.end()});
  const Dictionary empty;
  CHECK(Dictionary::merged(std::array{&few, &rest}) == whole);
  CHECK(Dictionary::merged(std::array{&few, &empty, &rest}) == whole);
  for (const auto* part : {&few, &rest}) {
    Ints wrong;
    for (std::int32_t own = 0; const auto code : part->codes_in(whole)) {
      if (whole[code] != (*part)[own++]) wrong.push_back(code);
    }
    CHECK(wrong.empty());
  }
}

TEST_CASE("a dictionary is made once, and only by a call that needs its column") {
  const TestCluster on(DeviceKind::cpu, 1);
  int attempts = 0;
  const auto words = lazy_strings(arange(2), [&] {
    if (++attempts == 1) fail(Errc::unavailable, "not yet");
    return Dictionary::of({"a", "c"});
  });
  const auto first = DataFrame({{"n", arange(2)}}).assign("s", words.fillna("x")).assign("is_a", words == "a");
  const auto frame = concat({first, first.assign("s", "b")});
  CHECK(on.client.compute(frame.select({"n"})).size() == 4);
  CHECK(attempts == 0);
  CHECK_FAILS(unavailable, "not yet", on.client.compute(frame));
  CHECK(on.client.compute(frame).column("s").strings() == Texts{"a", "c", "b", "b"});
  CHECK(on.ints(frame["is_a"]) == Ints{1, 0, 1, 0});
  CHECK(attempts == 2);
  CHECK(parts_of(concat({first, first}).column("s")).dictionary.is_same_as(parts_of(first.column("s")).dictionary));
}

TEST_CASE("an asynchronous call returns before a dictionary is made") {
  const TestCluster on(DeviceKind::cpu, 1);
  std::promise<void> go;
  const auto wait_and_make = [gate = go.get_future().share()] {
    gate.wait();
    return Dictionary::of({"a"});
  };
  const auto frame = [&] { return DataFrame::from_columns({{"s", lazy_strings(arange(-1, 1), wait_and_make)}}); };
  auto computed = on.client.async_compute(frame(), boost::asio::use_future);
  auto persisted = on.client.async_persist(frame(), boost::asio::use_future);
  CHECK(on.ints(arange(1)) == Ints{0});
  go.set_value();
  CHECK(computed.get().column("s").strings() == Texts{std::nullopt, "a"});
  CHECK(parts_of(persisted.get().column("s")).dictionary.is_ready());
}

TEST_ON_BOTH_DEVICES("large dictionaries are unified across partitions") {
  const TestCluster on(device, device == DeviceKind::cpu ? 2 : 1);
  constexpr std::int64_t rows = 60'000;
  const auto multiples_of = [&](int step) {
    Names texts;
    for (auto row = rows - 1; row >= 0; --row) texts.push_back(fmt::format("{:08}", row * step));
    return Column::from_codes(arange(rows, {.chunks = 7000}), texts);
  };
  const auto [twos, threes] = std::pair(multiples_of(2), multiples_of(3));
  CHECK(on.ints((twos < threes).values().sum()) == Ints{rows - 1});
  CHECK(on.ints(concat_columns(std::array{twos, threes}, "test").aggregate(Aggregate::nunique).values()) ==
        Ints{2 * rows - rows / 3});
}

TEST_CASE("an unsupported column fails only what needs its values") {
  const TestCluster on(DeviceKind::cpu, 1);
  const std::string message = "column \"tags\" is a list";
  const auto base = DataFrame({{"n", arange(4) / 2}}).assign("tags", unsupported_column(Cuts::whole(4), message));
  const auto frame = on.client.persist(
      concat({base, base.drop("tags")}).fillna(0).rename({{"tags", "t"}}).repartition(3).head(6).select({"t", "n"}));
  CHECK(on.reals(frame["n"]) == Reals{0, 0.5, 1, 1.5, 0, 0.5});
  CHECK(frame.describe().columns() == Names{"statistic", "n"});
  CHECK_FAILS(invalid_argument, message, on.client.compute(frame));
  CHECK_FAILS(invalid_argument, message, on.client.async_compute(frame, boost::asio::use_future).get());
  CHECK_FAILS(invalid_argument, message, on.client.compute(parts_of(frame.column("t")).values));
  CHECK_FAILS(invalid_argument, message, frame["t"]);
  CHECK_FAILS(invalid_argument, message, frame.column("t") == 1);
  CHECK_FAILS(invalid_argument, message, frame.count());
}

TEST_CASE("concat fills the columns that a frame lacks, and promotes the others") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto first = DataFrame({{"n", arange(1)}, {"x", arange(1)}}).assign("t", Timestamp{2, TimeUnit::s});
  const auto second = DataFrame({{"x", full({2}, 0.5)}}).assign("s", "a").assign("t", Timestamp{3, TimeUnit::ms});
  const auto frame = concat({first, second, second.select({"s"}).tail(-1)});
  const auto host = on.client.compute(frame);
  CHECK(to_string(host) ==
        "     n    x                        t    s\n"
        "0  0.0  0.0  1970-01-01 00:00:02.000  NaN\n"
        "1  NaN  0.5  1970-01-01 00:00:00.003    a\n"
        "2  NaN  0.5  1970-01-01 00:00:00.003    a\n"
        "3  NaN  NaN                      NaT    a");
  CHECK(host["t"].to_vector<std::int64_t>() == Ints{2000, 3, 3, INT64_MIN});
  CHECK(on.ints(frame["t"]) == Ints{2000, 3, 3, INT64_MIN});
  CHECK(std::isnan(host["n"][1].item<double>()));
  CHECK(on.ints(isnan(frame["n"])) == Ints{0, 1, 1, 1});
  CHECK(host.column("s").dictionary() == Names{"a"});
  CHECK_FAILS(invalid_argument, "use column(\"s\")", host["s"]);
  CHECK_FAILS(invalid_argument, "use column(\"s\")", frame["s"]);
  CHECK_FAILS(invalid_argument, "concat: column \"x\": int64 does not go with string",
              concat({first, first.assign("x", "text")}));
}

TEST_CASE("ten thousand frames with dictionaries of their own are joined at once") {
  const TestCluster on(DeviceKind::cpu, 1);
  std::vector<DataFrame> frames(10'000);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const auto make = [i] { return Dictionary::of({std::to_string(i)}); };
    frames[i] = DataFrame::from_columns({{"s", lazy_strings(arange(1), make)}});
  }
  CHECK(on.client.compute(concat(frames).tail(2)).column("s").strings() == Texts{"9998", "9999"});
}

TEST_CASE("head computes only the partitions that it needs") {
  const TestCluster on(DeviceKind::cpu, 1);
  const auto frame =
      concat({DataFrame({{"x", arange(6, {.chunks = 2})}}), DataFrame({{"x", expand_dims(endless_work().sum())}})});
  CHECK(on.ints(frame.head(3)["x"]) == Ints{0, 1, 2});
  CHECK(on.ints(frame.head(-1).tail(2)["x"]) == Ints{4, 5});
  CHECK(frame.head(100).size() == 7);
  CHECK(frame.tail(INT64_MIN).size() == 0);
}

}  // namespace shoal::test
