#include "cli/bench/verify_tables.hpp"

#include "cli/bench/verify.hpp"
#include "core/base/fail.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace shoal::cli {
namespace {

constexpr std::int64_t absent = -1;

void require_equal(std::int64_t got, std::int64_t expected, const char* what) {
  if (got != expected) fail(Errc::task_failed, "wrong result: {} is {}, not {}", what, got, expected);
}

std::vector<HostArray> fetched(const Client& client, const std::vector<Array>& columns, std::int64_t count) {
  require_equal(std::ssize(columns), count, "the number of columns");
  return client.evaluate({}, columns).values;
}

std::vector<std::int64_t> payloads_by_key(const Client& client, const std::vector<Array>& table, std::int64_t keys) {
  const auto columns = fetched(client, table, 2);
  std::vector<std::int64_t> payloads(keys, absent);
  for (auto payload = columns[1].values<std::int64_t>().begin(); const auto key : columns[0].values<std::int64_t>()) {
    if (key < keys) payloads.at(key) = *payload;
    ++payload;
  }
  return payloads;
}

// The same for the same values in any order.
std::size_t checksum(std::span<const double> values) {
  std::size_t sum = 0;
  for (const auto value : values) sum += std::hash<double>()(value);
  return sum;
}

}  // namespace

void verify_joined(const Client& client, const std::vector<Array>& left, const std::vector<Array>& right,
                   std::int64_t matches, const std::vector<Array>& result) {
  const auto rows = left[0].size();
  const auto of_left = payloads_by_key(client, left, rows);
  auto of_right = payloads_by_key(client, right, rows);
  const auto columns = fetched(client, result, 3);
  const auto keys = columns[0].values<std::int64_t>();
  const auto left_payloads = columns[1].values<std::int64_t>();
  const auto right_payloads = columns[2].values<std::int64_t>();
  require_equal(std::ssize(keys), matches, "the number of rows");
  for (std::int64_t row = 0; row < matches; ++row) {
    const auto key = keys[row];
    if (key < 0 || key >= rows || of_right[key] == absent)
      fail(Errc::task_failed, "wrong result: the key {} has no match, or appears twice", key);
    require_equal(left_payloads[row], of_left[key], "a left payload");
    require_equal(right_payloads[row], std::exchange(of_right[key], absent), "a right payload");
  }
}

void verify_grouped(const Client& client, const std::vector<Array>& input, std::int64_t keys,
                    const std::vector<Array>& result) {
  struct Group {
    std::int64_t greatest = absent;
    std::int64_t count = 0;
    double sum = 0;
  };
  std::vector<Group> groups(keys);
  const auto columns = fetched(client, input, 3);
  const auto integers = columns[1].values<std::int64_t>();
  const auto floats = columns[2].values<double>();
  for (std::size_t row = 0; const auto key : columns[0].values<std::int64_t>()) {
    auto& group = groups.at(key);
    group = {std::max(group.greatest, integers[row]), group.count + 1, group.sum + floats[row]};
    ++row;
  }

  const auto found = fetched(client, result, 4);
  require_equal(found[0].size(), keys - std::ranges::count(groups, 0, &Group::count), "the number of groups");
  for (std::int64_t key = 0, row = 0; key < keys; ++key) {
    const auto& group = groups[key];
    if (group.count == 0) continue;
    require_equal(found[0].values<std::int64_t>()[row], key, "a key");
    require_equal(found[1].values<std::int64_t>()[row], group.greatest, "a maximum");
    require_equal(found[2].values<std::int64_t>()[row], group.count, "a count");
    const auto mean = group.sum / static_cast<double>(group.count);
    require_close(found[3].values<double>()[row++], mean, 1e-9 * mean, "a mean");
  }
}

void verify_shuffled(const Client& client, const Array& input, std::int64_t steps, const Array& result) {
  const auto both = client.evaluate({}, {input, result}).values;
  auto keys = both[1].values<double>();
  require_equal(std::ssize(keys), input.size(), "the number of rows");
  if (checksum(keys) != checksum(both[0].values<double>()))
    fail(Errc::task_failed, "wrong result: the rows are not those of the input");

  const auto lengths = result.chunks()[0];
  require_equal(std::ssize(lengths), std::ssize(input.chunks()[0]), "the number of partitions");
  std::vector<std::int64_t> homes(steps, absent);
  for (std::int64_t partition = 0; const auto length : lengths) {
    for (const auto key : keys.first(length)) {
      const auto step = key * static_cast<double>(steps);
      if (step != std::floor(step)) continue;
      auto& home = homes.at(static_cast<std::size_t>(step));
      if (home == absent) home = partition;
      require_equal(partition, home, "the partition of a repeated key");
    }
    keys = keys.subspan(length);
    ++partition;
  }
}

}  // namespace shoal::cli
