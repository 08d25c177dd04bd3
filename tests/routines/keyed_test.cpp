// The routines under joins and group-bys, each against a plain loop.
#include "routines/by_key/gpu_ways.hpp"
#include "routines/hash/hash.hpp"
#include "routines/partition/partition.hpp"
#include "routines/table.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/test_device.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <unordered_map>

namespace shoal::test {
namespace {

using Longs = std::vector<std::int64_t>;
using Narrow = std::vector<std::int32_t>;
using Doubles = std::vector<double>;

template <class T>
constexpr DType dtype_for = std::is_floating_point_v<T> ? (sizeof(T) == 4 ? DType::float32 : DType::float64)
                                                        : (sizeof(T) == 4 ? DType::int32 : DType::int64);

// Runs routines on buffers that last as long as it does.
class Runner : public TestDevice {
 public:
  using TestDevice::TestDevice;

  template <class T>
  Bytes input(const std::vector<T>& values) const {
    return values.empty() ? Bytes() : Bytes(upload(values), values.size() * sizeof(T));
  }
  Bytes room(std::int64_t size_bytes) const {
    return size_bytes == 0 ? Bytes() : Bytes(poisoned(size_bytes), size_bytes);
  }
  template <class T>
  std::vector<T> read(Bytes buffer) const {
    return buffer.empty() ? std::vector<T>() : download<T>(buffer.data(), buffer.size() / sizeof(T));
  }

  // Returns the output, and then the extra outputs.
  std::vector<Bytes> call(const Routine& routine, const Longs& arguments, const std::vector<Bytes>& inputs,
                          const Longs& output_bytes) const {
    std::vector<Bytes> outputs(output_bytes.size());
    std::ranges::transform(output_bytes, outputs.begin(), [&](std::int64_t size_bytes) { return room(size_bytes); });
    const auto scratch_bytes = find_routine(routine.name).on(get().info().kind).scratch_bytes;
    run_routine(get(), {routine, arguments, inputs, outputs[0], std::span(outputs).subspan(1),
                        room(scratch_bytes != nullptr ? scratch_bytes(routine, arguments) : 0)});
    return outputs;
  }
};

// Numbers below `bound`, of which about `hot_percent` are the same.
template <class T>
std::vector<T> drawn(std::int64_t count, std::uint64_t bound, std::uint64_t hot_percent = 0) {
  std::mt19937_64 random(count + bound);
  std::vector<T> values(count);
  for (auto& value : values) value = static_cast<T>(random() % 100 < hot_percent ? bound / 2 : random() % bound);
  return values;
}

// Says where two long vectors first differ. All NaNs are alike.
template <class T>
void check_same(const std::vector<T>& found, const std::vector<T>& expected) {
  REQUIRE(found.size() == expected.size());
  const auto alike = [](T a, T b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  const auto [own, right] = std::ranges::mismatch(found, expected, alike);
  INFO((own == found.end() ? "" : fmt::format("element {} is {}, not {}", own - found.begin(), *own, *right)));
  CHECK((own == found.end()));
}

void check_partition_of(DeviceKind device, const Narrow& input, std::int32_t parts) {
  const auto length = std::ssize(input);
  CAPTURE(length, parts);
  const auto part_of = [&](std::int32_t part) { return part >= 0 && part < parts ? part : parts - 1; };
  Longs counts(parts);
  for (const auto part : input) ++counts[part_of(part)];
  Longs next(parts);
  std::exclusive_scan(counts.begin(), counts.end(), next.begin(), std::int64_t{0});
  Narrow order(length);
  Narrow places(length);
  for (std::int32_t at = 0; at < length; ++at) {
    places[at] = static_cast<std::int32_t>(next[part_of(input[at])]++);
    order[places[at]] = at;
  }
  const Runner on(device);
  const auto outputs =
      on.call({"partition", DType::int32}, {parts}, {on.input(input)}, {length * 4, length * 4, parts * 8});
  check_same(on.read<std::int32_t>(outputs[0]), order);
  check_same(on.read<std::int32_t>(outputs[1]), places);
  check_same(on.read<std::int64_t>(outputs[2]), counts);
}

enum class Payloads { rising, falling, given };

// Builds a table from three chunks, of which one is empty, and looks up every key and its neighbour.
template <class Key>
void check_hash_of(DeviceKind builder, DeviceKind finder, const std::vector<Key>& keys, Payloads kind) {
  const auto rows = std::ssize(keys);
  CAPTURE(rows, kind, sizeof(Key));
  auto payloads = drawn<std::int64_t>(rows, 1000);
  std::unordered_map<Key, std::int64_t> least;
  bool has_repeats = false;
  for (std::int64_t row = 0; row < rows; ++row) {
    auto& payload = payloads[row];
    payload = kind == Payloads::given    ? (payload - 50) * (1LL << 40)
              : kind == Payloads::rising ? rows + row
                                         : rows - row;
    if (payload < 0) continue;
    const auto [entry, is_new] = least.emplace(keys[row], payload);
    entry->second = std::min(entry->second, payload);
    has_repeats = has_repeats || !is_new;
  }
  const Runner building(builder);
  std::vector<Bytes> inputs;
  const auto add_chunks = [&](const auto& all) {
    const auto cut = all.begin() + rows / 3;
    inputs.insert(inputs.end(), {building.input(std::vector(all.begin(), cut)), Bytes(),
                                 building.input(std::vector(cut, all.end()))});
  };
  add_chunks(keys);
  if (kind == Payloads::given) add_chunks(payloads);
  const auto built =
      building.call({"hash_build", dtype_for<Key>}, {kind == Payloads::given, rows, kind == Payloads::falling}, inputs,
                    {hash_table_words(rows) * 8, 1});
  CHECK(building.read<std::uint8_t>(built[1])[0] == (has_repeats ? 1 : 0));

  std::vector<Key> wanted{0, -1};
  for (const auto key : keys) wanted.insert(wanted.end(), {key, key ^ 1});
  Longs expected(wanted.size());
  std::ranges::transform(wanted, expected.begin(), [&](Key key) { return least.contains(key) ? least[key] : -1; });
  const Runner finding(finder);
  const auto table = finding.input(building.read<std::int64_t>(built[0]));
  const auto found =
      finding.call({"hash_find", dtype_for<Key>}, {}, {table, finding.input(wanted)}, {std::ssize(wanted) * 8});
  check_same(finding.read<std::int64_t>(found[0]), expected);
}

struct KeyedCase {
  std::int64_t rows, length;
  std::uint64_t hot_percent = 0;
  std::int64_t columns = 1;
};

template <class Result, class Value>
Result after_row(KeyOp op, Result entry, Value value) {
  if (op == KeyOp::count) return entry + (std::isnan(value) ? 0 : 1);
  const auto term = static_cast<Result>(value);
  if (std::isnan(term)) return op == KeyOp::nansum ? entry : term;
  return op == KeyOp::min ? std::min(entry, term) : op == KeyOp::max ? std::max(entry, term) : entry + term;
}

// Sums of whole numbers are exact in any order. The table lacks the two lowest keys and the highest. The routine runs
// again from its own table, and then meets a key that is not valid.
template <class Value, class Result, class Key>
void check_by_key_of(const Runner& on, KeyOp op, const KeyedCase& shape) {
  const auto rows = shape.rows, length = shape.length, columns = shape.columns;
  CAPTURE(op, dtype_for<Value>, rows, length, columns, shape.hot_percent);
  auto keys = drawn<Key>(rows, length + 3, shape.hot_percent);
  auto values = drawn<Value>(rows * columns, 2001);
  for (std::int64_t at = 0; at < rows * columns; ++at) {
    values[at] -= 1000;
    if constexpr (std::is_floating_point_v<Value>) {
      if (keys[at / columns] % 4 == 3 && at % 3 == 0) values[at] = at % 2 == 0 ? NAN : -NAN;
    } else if constexpr (sizeof(Value) == 8) {
      values[at] *= 1'000'000'007;
    }
  }
  const Longs arguments{static_cast<std::int64_t>(op), rows, columns, 2, length, length + 3, sizeof(Key)};
  std::vector<Result> expected(length * columns, identity_of<Result>(op));
  std::vector<Bytes> outputs;
  for (const bool is_second : {false, true}) {
    if (is_second && rows > 0) {
      std::ranges::reverse(keys);
      keys.back() = -1;
    }
    for (std::int64_t at = 0; at < rows * columns; ++at) {
      const auto to = keys[at / columns] - 2;
      if (to < 0 || to >= length) continue;
      auto& entry = expected[to * columns + at % columns];
      entry = after_row(op, entry, values[at]);
    }
    std::vector inputs{on.input(values), on.input(keys)};
    if (is_second) inputs.push_back(outputs[0]);
    outputs = on.call({"by_key", dtype_for<Value>}, arguments, inputs, {length * columns * 8, 1});
    check_same(on.read<Result>(outputs[0]), expected);
    CHECK(on.read<std::uint8_t>(outputs[1])[0] == (is_second && rows > 0 ? 1 : 0));
  }
}

void check_every_op(DeviceKind device, const KeyedCase& shape) {
  const Runner on(device);
  for (const auto op : {KeyOp::sum, KeyOp::min, KeyOp::max, KeyOp::nansum}) {
    check_by_key_of<double, double, std::int64_t>(on, op, shape);
    check_by_key_of<float, double, std::int32_t>(on, op, shape);
    check_by_key_of<std::int64_t, std::int64_t, std::int32_t>(on, op, shape);
  }
  check_by_key_of<double, std::int64_t, std::int32_t>(on, KeyOp::count, shape);
  check_by_key_of<float, std::int64_t, std::int64_t>(on, KeyOp::count, shape);
  check_by_key_of<std::int32_t, std::int64_t, std::int64_t>(on, KeyOp::count, shape);
}

// The sources have these bounds along the middle axis of two lines, and each element is made from its place.
template <class Word, class Index>
void check_take_of(const Runner& on, DType dtype, const Longs& bounds, const Longs& indexes) {
  CAPTURE(dtype, sizeof(Index), bounds.size());
  const auto element = [](std::int64_t line, std::int64_t index) { return static_cast<Word>(index * 7 + line); };
  std::vector inputs{on.input(std::vector<Index>(indexes.begin(), indexes.end()))};
  for (std::size_t source = 0; source + 1 < bounds.size(); ++source) {
    std::vector<Word> values;
    for (const auto line : {0, 1}) {
      for (auto index = bounds[source]; index < bounds[source + 1]; ++index) values.push_back(element(line, index));
    }
    inputs.push_back(on.input(values));
  }
  Longs arguments{2, 1, sizeof(Index)};
  arguments.insert(arguments.end(), bounds.begin(), bounds.end());
  std::vector<Word> expected;
  for (const auto line : {0, 1}) {
    for (const auto index : indexes)
      expected.push_back(index < bounds[0] || index >= bounds.back() ? 0 : element(line, index));
  }
  const auto size_bytes = static_cast<std::int64_t>(expected.size() * sizeof(Word));
  check_same(on.read<Word>(on.call({"take", dtype}, arguments, inputs, {size_bytes})[0]), expected);
}

}  // namespace

TEST_ON_BOTH_DEVICES("a partition is a stable sort by part, with its inverse and its counts") {
  for (const auto parts : {1, 2, 7, 64, 256, 257, 70'000, 1 << 20}) {
    for (const auto length : {0, 1, 33, 2048, 20'001})
      check_partition_of(device, drawn<std::int32_t>(length, parts), parts);
  }
  check_partition_of(device, drawn<std::int32_t>(100'000, 12, 90), 12);
  // On a GPU, this has nearly as many spans as there can be.
  const auto many = device == DeviceKind::cuda ? 4'718'000 : 50'000;
  for (const auto parts : {5, 300}) check_partition_of(device, drawn<std::int32_t>(many, parts), parts);
}

TEST_ON_BOTH_DEVICES("a part that is out of range counts as the last part") {
  for (const auto parts : {1, 3, 1000}) check_partition_of(device, {2, -1, 0, INT32_MAX, 1000, INT32_MIN, 1}, parts);
}

TEST_ON_BOTH_DEVICES("a hash table gives the least payload of each key, and says whether a key came twice") {
  for (const auto kind : {Payloads::rising, Payloads::falling, Payloads::given}) {
    for (const auto rows : {0, 1, 2, 3, 700, device == DeviceKind::cuda ? 400'000 : 20'000}) {
      check_hash_of(device, device, drawn<std::int64_t>(rows, UINT64_MAX), kind);
      check_hash_of(device, device, drawn<std::int64_t>(rows, 100), kind);
      check_hash_of(device, device, drawn<std::int32_t>(rows, UINT32_MAX, 90), kind);
    }
  }
}

TEST_ON_BOTH_DEVICES("every bit pattern is a key of a hash table") {
  for (const auto kind : {Payloads::rising, Payloads::falling}) {
    check_hash_of(device, device, Longs{0, -1, INT64_MIN, INT64_MAX, 1LL << 32, UINT32_MAX, -2}, kind);
    check_hash_of(device, device, Longs{-1, 5, -1}, kind);
    check_hash_of(device, device, Narrow{INT32_MIN, -1, INT32_MAX, 0}, kind);
  }
}

TEST_CASE("a hash table that one kind of device has built is read by the other", "[gpu]") {
  require_gpus(1);
  auto keys = drawn<std::int64_t>(5000, UINT64_MAX);
  keys.push_back(-1);
  check_hash_of(DeviceKind::cpu, DeviceKind::cuda, keys, Payloads::rising);
  check_hash_of(DeviceKind::cuda, DeviceKind::cpu, keys, Payloads::rising);
}

TEST_CASE("keys with a pattern spread over the slots of a hash table") {
  const HashSlots table{nullptr, 20'001};
  for (const std::uint64_t step : {1ULL, 1ULL << 32, 1ULL << 50, 20'001ULL, 0x9E3779B97F4A7C15ULL}) {
    std::vector<bool> is_home(table.count + 1);
    for (std::uint64_t i = 0; i < 10'000; ++i) is_home.at(table.home_of(i * step)) = true;
    // Random keys would have 7,870 homes.
    CHECK(std::ranges::count(is_home, true) > 7700);
  }
}

TEST_ON_BOTH_DEVICES("a search of a chunk that is no hash table ends") {
  const Runner on(device);
  const auto found =
      on.call({"hash_find", DType::int64}, {}, {on.room(hash_table_words(9) * 8), on.input(Longs{1, -1})}, {16});
  CHECK(on.read<std::int64_t>(found[0]).size() == 2);
}

TEST_CASE("the routines on keys refuse a call that does not fit its buffers") {
  const Runner on(DeviceKind::cpu);
  const auto keys = on.input(Narrow{1, 2});
  const auto refuses = [&](const char* name, const Longs& arguments, const std::vector<Bytes>& inputs,
                           const Longs& outputs) {
    CHECK_FAILS(invalid_argument, "malformed task", on.call({name, DType::int32}, arguments, inputs, outputs));
  };
  refuses("partition", {0}, {keys}, {8, 8, 0});
  refuses("partition", {max_partition_parts + 1}, {keys}, {8, 8, 8});
  refuses("partition", {3}, {keys}, {8, 8, 16});
  refuses("hash_build", {0, 0, 0}, {keys}, {hash_table_words(1) * 8, 1});
  refuses("hash_build", {1, 0, 0}, {keys, keys}, {hash_table_words(2) * 8, 1});
  refuses("hash_find", {}, {keys, keys}, {16});
  refuses("by_key", {static_cast<std::int64_t>(KeyOp::sum), 2, 1, 0, 3, 3, 4}, {keys, keys}, {24, 1});
}

TEST_ON_BOTH_DEVICES("rows are combined by key into a small table") {
  for (const auto& shape : std::vector<KeyedCase>{{0, 4},
                                                  {1, 1},
                                                  {5, 0},
                                                  {257, 5},
                                                  {9001, 1},
                                                  {9001, 128},
                                                  {9001, 100, 90},
                                                  {9001, 512},
                                                  {30'000, keyed_shared_bytes / 8}})
    check_every_op(device, shape);
}

TEST_ON_BOTH_DEVICES("rows are combined by key into a large table") {
  for (const auto& shape : std::vector<KeyedCase>{{3, keyed_shared_bytes / 8 + 1},
                                                  {9001, keyed_shared_bytes / 4},
                                                  {9001, keyed_shared_bytes / 4 + 1, 90},
                                                  {70'001, 40'000, 30}})
    check_every_op(device, shape);
}

TEST_ON_BOTH_DEVICES("rows of several columns are combined by key") {
  for (const auto& shape : std::vector<KeyedCase>{{7, 3, 0, 2}, {3001, 10, 0, 3}, {3001, 7000, 50, 2}})
    check_every_op(device, shape);
}

TEST_CASE("a GPU combines millions of rows by key", "[gpu]") {
  require_gpus(1);
  const Runner on(DeviceKind::cuda);
  for (const auto& shape : {KeyedCase{5'000'001, 100}, KeyedCase{2'000'001, 1'000'000, 10}}) {
    check_by_key_of<double, double, std::int64_t>(on, KeyOp::nansum, shape);
    check_by_key_of<std::int64_t, std::int64_t, std::int64_t>(on, KeyOp::count, shape);
  }
}

TEST_ON_BOTH_DEVICES("a sum by key has the same bits on every run") {
  const Runner on(device);
  const std::int64_t rows = 200'000;
  auto values = drawn<double>(rows, 1'000'000);
  for (auto& value : values) value /= 7;
  for (const std::int64_t length : {3, 100, 10'000}) {
    const std::vector inputs{on.input(values), on.input(drawn<std::int64_t>(rows, length, 50))};
    const auto bits = [&] {
      const Longs arguments{static_cast<std::int64_t>(KeyOp::sum), rows, 1, 0, length, length, 8};
      return on.read<std::int64_t>(on.call({"by_key", DType::float64}, arguments, inputs, {length * 8, 1})[0]);
    };
    check_same(bits(), bits());
  }
}

TEST_ON_BOTH_DEVICES("a sum that passes over NaN is NaN where infinities cancel") {
  const Runner on(device);
  Doubles values(10'000, 1);
  values[0] = INFINITY;
  values[4] = -INFINITY;
  const std::vector inputs{on.input(values), on.input(Narrow(values.size()))};
  for (const std::int64_t length : {1, 10'000}) {
    const Longs arguments{static_cast<std::int64_t>(KeyOp::nansum), std::ssize(values), 1, 0, length, length, 4};
    CHECK(std::isnan(on.read<double>(on.call({"by_key", DType::float64}, arguments, inputs, {length * 8, 1})[0])[0]));
  }
}

TEST_ON_BOTH_DEVICES("take finds rising, scattered and absent indexes among uneven sources") {
  const Runner on(device);
  Longs many(101);
  for (std::int64_t i = 0; i < 101; ++i) many[i] = 3 + i * i / 2;
  for (const auto& bounds : {Longs{3, 5003}, Longs{3, 3, 4, 4, 2000, 5003, 5003}, many, Longs{9, 9}}) {
    for (const auto count : {3, 3000}) {
      auto indexes = drawn<std::int64_t>(count, 5010);
      std::sort(indexes.begin(), indexes.begin() + count / 2);
      indexes.push_back(-1);
      check_take_of<std::int8_t, std::int32_t>(on, DType::int8, bounds, indexes);
      check_take_of<std::int16_t, std::int64_t>(on, DType::int16, bounds, indexes);
      check_take_of<std::int32_t, std::int64_t>(on, DType::int32, bounds, indexes);
      check_take_of<std::int64_t, std::int32_t>(on, DType::int64, bounds, indexes);
    }
  }
}

TEST_ON_BOTH_DEVICES("searchsorted is right where its values rise, and where they stop rising") {
  const Runner on(device);
  const auto rise = [](Doubles& values, std::int64_t first, std::int64_t end) {
    std::sort(values.begin() + first, values.begin() + end);
  };
  auto values = drawn<double>(2001, 700);
  rise(values, 0, 640);
  rise(values, 640, 1000);
  rise(values, 1200, 2001);
  std::fill(values.end() - 70, values.end(), NAN);
  const auto is_before = [](double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  for (const auto length : {0, 1, 50, 20'000}) {
    auto sorted = drawn<double>(length, 600);
    rise(sorted, 0, length);
    if (length > 1) sorted.back() = NAN;
    for (const bool counts_equal : {false, true}) {
      CAPTURE(length, counts_equal);
      Longs expected(values.size());
      std::ranges::transform(values, expected.begin(), [&](double value) {
        const auto equal = std::ranges::equal_range(sorted, value, is_before);
        return (counts_equal ? equal.end() : equal.begin()) - sorted.begin();
      });
      const auto found = on.call({"searchsorted", DType::float64}, {counts_equal}, {on.input(sorted), on.input(values)},
                                 {std::ssize(values) * 8});
      check_same(on.read<std::int64_t>(found[0]), expected);
    }
  }
}

}  // namespace shoal::test
