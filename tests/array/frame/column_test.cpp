// The expected values are those of pandas 3.
#include "array/frame/column_parts.hpp"
#include "tests/support/test_cluster.hpp"

#include <cmath>
#include <complex>
#include <sstream>

namespace shoal::test {
namespace {

using namespace std::chrono;

constexpr auto none = std::nullopt;

// The second of the three partitions is empty.
Array in_partitions(const Array& rows) {
  return concat({rows[Slice{0, 1}], rows[Slice{0, 0}], rows[Slice{1, rows.size()}]});
}

template <class T = std::int64_t>
Column numbers(const std::vector<std::optional<std::type_identity_t<T>>>& rows, MissingAs missing = MissingAs::nan) {
  using Stored = std::conditional_t<std::is_same_v<T, bool>, char, T>;
  std::vector<Stored> values;
  std::vector<char> is_valid;
  for (const auto& row : rows) {
    values.push_back(row.value_or(static_cast<T>(-7)));
    is_valid.push_back(static_cast<char>(row.has_value()));
  }
  const auto array = [](const auto& all, DType dtype) { return from_array(all, {std::ssize(all)}).astype(dtype); };
  return with_rows(column_of({{.missing = missing}, array(values, dtype_of<T>), array(is_valid, DType::boolean)}),
                   in_partitions);
}

Column reals(const Reals& values) { return in_partitions(from_array(values, {std::ssize(values)})); }

Column times(const std::vector<std::optional<std::int64_t>>& ticks, TimeUnit unit, const std::string& zone = {}) {
  return Column::timestamps(numbers(ticks), unit, zone);
}

Column strings(const std::vector<std::optional<std::string>>& texts) {
  return with_rows(Column::strings(texts), in_partitions);
}

// Computes a column, and gives its cells as they are printed.
class Shown : public TestCluster {
 public:
  explicit Shown(DeviceKind device) : TestCluster(device, device == DeviceKind::cpu ? 2 : 1) {}

  std::string operator()(const Column& column) const {
    std::istringstream table(to_string(client.compute(DataFrame::from_columns({{"x", column}}))));
    std::string cells;
    std::string line;
    std::getline(table, line);
    while (std::getline(table, line) && !line.empty())
      cells += (cells.empty() ? "" : ", ") + line.substr(line.find_first_not_of(' ', line.find(' ')));
    return cells;
  }
};

}  // namespace

TEST_ON_BOTH_DEVICES("a missing number is unequal to everything, unless its column is nullable") {
  const Shown shown(device);
  const auto plain = numbers({1, none, 3});
  const auto nullable = numbers({1, none, 3}, MissingAs::na);
  CHECK(shown(plain < 2) == "True, False, False");
  CHECK(shown(plain != 1) == "False, True, True");
  CHECK(shown(plain == plain) == "True, False, True");
  CHECK(shown(nullable < 2) == "True, <NA>, False");
  CHECK(shown(nullable != reals({1, 2, NAN})) == "False, <NA>, <NA>");
  CHECK(shown(numbers({INT64_MAX, none}) == INT64_MAX - 1) == "False, False");
  CHECK(shown(numbers<std::uint64_t>({UINT64_MAX, 1}) > numbers({-1, 1})) == "True, False");
  CHECK_FAILS(invalid_argument, "have 3 and 2 rows", plain == numbers({1, 2}));
}

TEST_ON_BOTH_DEVICES("arithmetic on columns is missing where an operand is") {
  const Shown shown(device);
  const auto nullable = numbers({1, none, 3}, MissingAs::na);
  CHECK(shown(numbers<std::int8_t>({100, none}) * 2) == "200.0, NaN");
  CHECK(shown(numbers<std::int8_t>({100, none}, MissingAs::unknown) * 2) == "200.0, NaN");
  CHECK(shown(10 - nullable) == "9, <NA>, 7");
  CHECK(shown(nullable / 2) == "0.5, <NA>, 1.5");
  CHECK(shown((-nullable).abs() + full({}, 1)) == "2, <NA>, 4");
  CHECK(shown(Column(arange(3) + 4) % arange(3)) == "NaN, 0.0, 0.0");
  CHECK(shown(arange(3) % (nullable - 1)) == "<NA>, <NA>, 0");
  CHECK(shown(Column::apply(floor_divide, arange(1, 2), 0)) == "inf");
  CHECK(shown(Column::apply(pow, 2, nullable)) == "2, <NA>, 8");
  CHECK(shown(Column::apply(pow, nullable, 0)) == "1, 1, 1");
  CHECK(shown(Column::apply(fmax, reals({1, NAN}), 2)) == "2.0, NaN");
  CHECK(shown(Column::apply(square, nullable) & 8) == "0, <NA>, 8");
  CHECK(shown(reals({1.5, NAN}).astype(DType::int32)) == "1.0, NaN");
  CHECK(shown(nullable.astype(DType::float16)) == "1.0, <NA>, 3.0");
}

TEST_ON_BOTH_DEVICES("a missing bool decides nothing") {
  const Shown shown(device);
  const auto a = numbers<bool>({true, false, none, none, none}, MissingAs::na);
  const auto b = numbers<bool>({none, none, true, false, none}, MissingAs::na);
  CHECK(shown(a & b) == "<NA>, False, <NA>, False, <NA>");
  CHECK(shown(a || b) == "True, <NA>, True, <NA>, <NA>");
  CHECK(shown(a ^ true) == "False, True, <NA>, <NA>, <NA>");
  CHECK(shown(Column(arange(3)) & true) == "False, True, False");
  CHECK(shown(~a) == "False, True, <NA>, <NA>, <NA>");
  CHECK(shown(numbers<bool>({true, none}) && true) == "True, False");
}

TEST_ON_BOTH_DEVICES("strings compare with any literal, and with strings of another dictionary") {
  const Shown shown(device);
  const auto words = strings({"b", none, "d", "é"});
  CHECK(shown(words == "d") == "False, False, True, False");
  CHECK(shown(words != "c") == "True, True, True, True");
  CHECK(shown(words <= "c") == "True, False, False, False");
  CHECK(shown("c" < words) == "False, False, True, True");
  CHECK(shown(words >= "") == "True, False, True, True");
  CHECK(shown(words < "ü") == "True, False, True, True");
  CHECK(shown(words < strings({"c", "a", "d", "z"})) == "True, False, False, False");
  CHECK(shown(words == strings({none, none, none, none})) == "False, False, False, False");
  CHECK(shown(words.isin({"d", "x", 1, NAN})) == "False, True, True, False");
  CHECK(shown(Column::from_codes(arange(-1, 3), {"z", "a", "z"})) == "NaN, z, a, z");
  CHECK_FAILS(invalid_argument, "neither -1 nor one of 1 strings", shown(Column::from_codes(arange(2), {"a"})));
  CHECK_FAILS(invalid_argument, "+ is not defined for string", words + 1);
  CHECK_FAILS(invalid_argument, "string does not go with int64", words == 1);
  CHECK_FAILS(invalid_argument, "not defined for string", words.astype(DType::int32));
}

TEST_ON_BOTH_DEVICES("timestamps of any two units compare exactly") {
  const Shown shown(device);
  const auto coarse = times({-1, 1, INT64_MAX, none}, TimeUnit::s);
  const auto fine = times({-999'999'999, 1'000'000'000, INT64_MAX, 0}, TimeUnit::ns);
  CHECK(shown(coarse < fine) == "True, False, False, False");
  CHECK(shown(fine <= coarse) == "False, True, True, False");
  CHECK(shown(coarse != fine) == "True, False, True, True");
  CHECK(shown(fine < sys_days(year(3000) / 1 / 1)) == "True, True, True, True");
  CHECK(shown(coarse >= Timestamp{1001, TimeUnit::ms}) == "False, False, True, False");
  CHECK(shown(coarse.isin({Timestamp{1000, TimeUnit::ms}, Timestamp{-999, TimeUnit::ms}})) ==
        "False, True, False, False");
  CHECK_FAILS(invalid_argument, "out of the range of timestamp[ns]", shown(coarse.fillna(fine)));
  CHECK_FAILS(invalid_argument, "- is not defined for timestamp[s]", coarse - coarse);
  CHECK_FAILS(invalid_argument, "does not go with int64", coarse > 0);
  CHECK_FAILS(invalid_argument, "only one has a time zone", times({0}, TimeUnit::s) == times({0}, TimeUnit::s, "UTC"));
}

TEST_CASE("a string beside timestamps is an ISO 8601 time") {
  const Shown shown(DeviceKind::cpu);
  const auto naive = times({86'400'000'000'000, 86'460'000'000'001}, TimeUnit::ns);
  const auto zoned = times({0, 3600}, TimeUnit::s, "+01:00");
  CHECK(shown(naive == "1970-01-02") == "True, False");
  CHECK(shown(naive > "1970-01-02T00:01") == "False, True");
  CHECK(shown(naive == "1970-01-02 00:01:00.000000001") == "False, True");
  CHECK(shown(naive < "9999-12-31 23:59:59.5") == "True, True");
  CHECK(shown(zoned == "1970-01-01T01:00:00Z") == "False, True");
  CHECK(shown(zoned == "1970-01-01 01:00+01:00") == "True, False");
  CHECK(shown(zoned == "1969-12-31T23:30:00-0130") == "False, True");
  CHECK(shown(times({0}, TimeUnit::s, "UTC") == "1970-01-01") == "True");
  for (const auto* text : {"", "1970", "02/01/1970", "1970-02-30", "1970-01-02 25:00", "1970-01-02 00:00 PM"})
    CHECK_FAILS(invalid_argument, "is no ISO 8601 time", naive == text);
  CHECK_FAILS(invalid_argument, "leave out an offset", naive == "1970-01-02T00:00Z");
  CHECK_FAILS(invalid_argument, "add an offset", zoned == "1970-01-02");
  CHECK_FAILS(invalid_argument, "out of the range", naive == "2400-01-01 00:00:00.000000001");
}

TEST_ON_BOTH_DEVICES("where and fillna keep a column's type if it holds the new values") {
  const Shown shown(device);
  const auto nullable = numbers<std::int8_t>({1, none, 3}, MissingAs::na);
  const auto condition = numbers<bool>({true, none, false}, MissingAs::na);
  const auto words = strings({"b", none, "d"});
  CHECK(shown(nullable.fillna(2.0)) == "1, 2, 3");
  CHECK(nullable.fillna(2).type().dtype == DType::int8);
  CHECK(!may_be_missing(nullable.fillna(2)));
  CHECK(shown(numbers<std::int8_t>({1, none}).fillna(300)) == "1.0, 300.0");
  CHECK(shown(numbers({1, none}).fillna(0.5)) == "1.0, 0.5");
  CHECK(shown(reals({NAN, NAN, 1}).fillna(nullable)) == "1.0, <NA>, 1.0");
  CHECK(shown(Column(arange(3)).where(condition)) == "0.0, NaN, NaN");
  CHECK(shown(Column(arange(3)).where(condition, nullable)) == "0, <NA>, 3");
  CHECK(shown(words.fillna("c")) == "b, c, d");
  CHECK(shown(words.where(condition, strings({"a", "c", "e"}))) == "b, c, e");
  CHECK(shown(words.where(condition, NAN)) == "b, NaN, NaN");
  CHECK(shown(times({0, none}, TimeUnit::s).fillna("2024-02-29")) == "1970-01-01, 2024-02-29");
  CHECK(times({none}, TimeUnit::s).fillna("2024-02-29").type().unit == TimeUnit::s);
  CHECK_FAILS(invalid_argument, "0.5 does not fit int8", nullable.fillna(0.5));
  CHECK_FAILS(invalid_argument, "condition must be bool", words.where(nullable));

  const auto frame = DataFrame::from_columns({{"n", nullable}, {"s", words}});
  CHECK(shown(frame.fillna({{"s", "-"}, {"other", 1}}).column("s")) == "b, -, d");
  CHECK_FAILS(invalid_argument, "column \"s\": fillna: string does not go with int64", frame.fillna(0));
}

TEST_ON_BOTH_DEVICES("isin finds only the numbers that are exactly equal") {
  const Shown shown(device);
  std::vector<Literal> candidates{INT64_MAX, 2.0, 2.5, -7, UINT64_MAX, "3"};
  SECTION("among few") {}
  SECTION("among many") {
    for (int number = 100; number < 140; ++number) candidates.emplace_back(number);
  }
  CHECK(shown(numbers({INT64_MAX - 1, INT64_MAX, 2, 3, none}).isin(candidates)) == "False, True, True, False, False");
  CHECK(shown(numbers<std::uint8_t>({249, 2}).isin(candidates)) == "False, True");
  CHECK(shown(reals({2.5, NAN, 0x1p63}).isin(candidates)) == "True, False, False");
  CHECK(shown(reals({1, NAN}).isin({NAN})) == "False, True");
  CHECK(shown(reals({1}).isin({})) == "False");
}

TEST_ON_BOTH_DEVICES("every aggregate skips missing values") {
  using enum Aggregate;
  const Shown shown(device);
  const auto each = [&](const Column& column, std::initializer_list<Aggregate> aggregates) {
    std::string results;
    for (const auto how : aggregates) results += shown(column.aggregate(how)) + ";";
    return results;
  };
  const auto all = {sum, count, size, mean, var, std, min, max, median, nunique};
  const auto nullable = numbers({5, none, 1, 1, 1}, MissingAs::na);
  CHECK(each(nullable, all) == "8;4;5;2.0;4.0;2.0;1;5;1.0;2;");
  CHECK(each(reals({5, NAN, 1, 1, 1}).astype(DType::float16), all) == "8.0;4;5;2.0;4.0;2.0;1.0;5.0;1.0;2;");
  CHECK(each(numbers({none, none}, MissingAs::na), all) == "0;0;2;<NA>;<NA>;<NA>;<NA>;<NA>;<NA>;0;");
  CHECK(each(arange(0), all) == "0;0;0;NaN;NaN;NaN;NaN;NaN;NaN;0;");
  CHECK(each(numbers<bool>({true, none, true}, MissingAs::na), {sum, min, median, nunique}) == "2;True;1.0;1;");
  CHECK(each(numbers({INT64_MAX, none, -2}, MissingAs::na), {sum, max, nunique}) ==
        "9223372036854775805;9223372036854775807;2;");
  CHECK(each(numbers<std::uint64_t>({UINT64_MAX - 1, none}, MissingAs::na), {min}) == "18446744073709551614;");
  CHECK(each(reals({1, NAN, 3, 3}) * std::complex(0.0, 1.0), {count, nunique}) == "3;2;");

  CHECK(each(strings({"c", none, "a", "c"}), {count, min, max, nunique}) == "3;a;c;2;");
  CHECK(each(strings({none}), {count, min, max, nunique}) == "0;NaN;NaN;0;");
  CHECK(each(Column::strings({}), {count, min, nunique}) == "0;NaN;0;");
  CHECK(each(times({none}, TimeUnit::s), {min, mean, median}) == "NaT;NaT;NaT;");
  const auto tick = [&](const Column& column, Aggregate how) { return shown.ints(column.aggregate(how).values())[0]; };
  const auto late = times({INT64_MAX, none, INT64_MAX - 1, INT64_MAX - 8}, TimeUnit::ns);
  CHECK(tick(late, mean) == INT64_MAX - 3);
  CHECK(tick(late, median) == INT64_MAX - 1);
  CHECK(tick(times({-1, -2}, TimeUnit::s), mean) == -1);
  CHECK(tick(times({-1, -2}, TimeUnit::s), median) == -1);
  CHECK_FAILS(invalid_argument, "column \"t\": sum is not defined", DataFrame::from_columns({{"t", late}}).sum());

  const auto described = DataFrame::from_columns({{"n", nullable}, {"b", nullable > 1}}).describe();
  CHECK(described.columns() == std::vector<std::string>{"statistic", "n"});
  CHECK(shown(described.column("statistic")) == "count, mean, std, min, 25%, 50%, 75%, max");
  CHECK(shown(described.column("n")) == "4.0, 2.0, 2.0, 1.0, 1.0, 1.0, 2.0, 5.0");
  CHECK(shown(DataFrame({{"n", arange(0)}}).describe().column("n")) == "0.0, NaN, NaN, NaN, NaN, NaN, NaN, NaN");
}

TEST_ON_BOTH_DEVICES("operations take columns without rows") {
  const Shown shown(device);
  const auto frame = DataFrame::from_columns({{"n", numbers({1, none})},
                                              {"s", strings({"a", "c"})},
                                              {"r", strings({"b", "d"})},
                                              {"t", times({1, none}, TimeUnit::s)}})
                         .head(0);
  const auto [n, s, t] = std::tuple(frame.column("n"), frame.column("s"), frame.column("t"));
  for (const auto& column : {n + 1, n.isin(std::vector<Literal>(20, 1)), s < frame.column("r"), s.fillna("b"),
                             t.fillna(Timestamp{1}), t.where(n > 0)})
    CHECK(shown(column).empty());
  CHECK(shown.client.compute(shown.client.persist(concat({frame, frame}).assign("k", "text").repartition(3))).size() ==
        0);
}

TEST_CASE("strings, times and missing values print as in pandas") {
  const Shown shown(DeviceKind::cpu);
  CHECK(shown(strings({"a\nb", "say \"\\\"", "\x1b[0m\xff", std::string(60, 'x')})) ==
        "a\\nb, say \"\\\", \\x1b[0m\\xff, " + std::string(47, 'x') + "...");
  CHECK(shown(times({-1, none, 1'500}, TimeUnit::ms)) == "1969-12-31 23:59:59.999, NaT, 1970-01-01 00:00:01.500");
  CHECK(shown(times({1'000'000'000}, TimeUnit::ns, "UTC")) == "1970-01-01 00:00:01+00:00");
  CHECK(shown(times({0}, TimeUnit::s, "-03:30")) == "1969-12-31 20:30:00-03:30");
  CHECK(shown(times({1'720'000'000}, TimeUnit::s, "Europe/Berlin")) == "2024-07-03 11:46:40+02:00");
  CHECK(shown(times({INT64_MIN}, TimeUnit::s)) == "-9223372036854775808");
}

}  // namespace shoal::test
