#include "bridge_functions.hpp"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <thread>

namespace task_functions {

int add_up(const std::vector<int>& numbers) { return std::reduce(numbers.begin(), numbers.end()); }
SHOAL_FUNCTION(add_up);

std::string describe(const std::map<std::string, std::pair<int, double>>& entries, std::optional<int> maybe,
                     const std::array<int, 2>& both) {
  std::string text;
  for (const auto& [key, value] : entries) text += key + std::to_string(value.first + static_cast<int>(value.second));
  return text + ' ' + std::to_string(maybe.value_or(-1)) + ' ' + std::to_string(both[0] - both[1]);
}
SHOAL_FUNCTION(describe);

std::string order_total(const Order<int>& order) {
  return order.name + std::to_string(order.count + add_up(order.extras));
}
SHOAL_FUNCTION(order_total);

std::string open_order_total(const Order<shoal::Future<int>>& order) {
  Order<int> known{order.name, order.count.get(), {}};
  for (const auto& extra : order.extras) known.extras.push_back(extra.ready() ? extra.get() : -1000);
  return order_total(known);
}
SHOAL_FUNCTION(open_order_total);

std::size_t count_numbers(const std::vector<std::vector<std::int64_t>>& lists) {
  std::size_t count = 0;
  for (const auto& list : lists) count += list.size();
  return count;
}
SHOAL_FUNCTION(count_numbers);

shoal::HostArray make_tile(std::int64_t first, const shoal::Shape& shape) {
  std::vector<std::int64_t> values(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
  std::iota(values.begin(), values.end(), first);
  return {values, shape};
}
SHOAL_FUNCTION(make_tile);

shoal::HostArray same_array(const shoal::HostArray& array) { return array; }
SHOAL_FUNCTION(same_array);

std::int64_t array_total(const shoal::HostArray& array) {
  const auto values = array.values<std::int64_t>();
  return std::reduce(values.begin(), values.end());
}
SHOAL_FUNCTION(array_total);

int until_stopped(const std::string& folder) {
  std::ofstream(folder + "/started").put('.');
  while (!shoal::this_task().stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  std::ofstream(folder + "/stopped").put('.');
  return 0;
}
SHOAL_FUNCTION(until_stopped);

void block_until_stopped(shoal::BlockContext& /*context*/, const std::string& folder) { until_stopped(folder); }
SHOAL_FUNCTION(block_until_stopped);

void churn(int count, std::int64_t size_bytes) {
  for (int i = 0; i < count; ++i) std::ignore = shoal::this_task().empty({size_bytes}, shoal::DType::uint8);
}
SHOAL_FUNCTION(churn);

// NOLINTNEXTLINE(performance-unnecessary-value-param): a const one could not even ask
void write_to(shoal::DeviceArray array) { array.mutable_data<std::int64_t>(); }
SHOAL_FUNCTION(write_to);

std::int64_t make_beside(const shoal::DeviceArray& held, std::int64_t size_bytes) {
  return held.size() + shoal::this_task().empty({size_bytes}, shoal::DType::uint8).size();
}
SHOAL_FUNCTION(make_beside);

int hold_until_stopped(const std::string& folder, std::int64_t size_bytes) {
  std::ofstream(folder + "/asking").put('.');
  const auto held = shoal::this_task().empty({size_bytes}, shoal::DType::uint8);
  return until_stopped(folder);
}
SHOAL_FUNCTION(hold_until_stopped);

shoal::DeviceArray reuse_buffer() {
  static auto& buffer = *new shoal::DeviceArray(shoal::this_task().empty({1000}));
  buffer.mutable_data<double>();
  return buffer;
}
SHOAL_FUNCTION(reuse_buffer);

std::size_t count_ended(const std::vector<shoal::Future<void>>& futures) {
  return std::ranges::count_if(futures, &shoal::Future<void>::ready);
}
SHOAL_FUNCTION(count_ended);

}  // namespace task_functions
