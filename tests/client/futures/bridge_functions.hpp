// The functions that the tests of futures beside arrays run.
#pragma once

#include <shoal/function.hpp>
#include <shoal/future.hpp>

#include <map>

namespace task_functions {

template <class Number>
struct Order {
  std::string name;
  Number count;
  std::vector<Number> extras;
};
template <class Number>
auto shoal_fields(Order<Number>& order) {
  return std::tie(order.name, order.count, order.extras);
}

int add_up(const std::vector<int>& numbers);
std::string describe(const std::map<std::string, std::pair<int, double>>& entries, std::optional<int> maybe,
                     const std::array<int, 2>& both);
std::string order_total(const Order<int>& order);
std::string open_order_total(const Order<shoal::Future<int>>& order);
std::size_t count_numbers(const std::vector<std::vector<std::int64_t>>& lists);

// first, first + 1, ... as int64.
shoal::HostArray make_tile(std::int64_t first, const shoal::Shape& shape);
shoal::HostArray same_array(const shoal::HostArray& array);
std::int64_t array_total(const shoal::HostArray& array);

// Returns 0 once it has been told to stop. It makes the file `folder`/started, and then `folder`/stopped.
int until_stopped(const std::string& folder);
void block_until_stopped(shoal::BlockContext& context, const std::string& folder);

// These use a kernel on a GPU, over int64.
shoal::DeviceArray plus_one(const shoal::DeviceArray& array);
// The same on CUDA's default stream, without waiting for it.
shoal::DeviceArray plus_one_off_stream(const shoal::DeviceArray& array);
std::pair<shoal::DeviceArray, int> plus_one_and_rank(const shoal::DeviceArray& array);
// Makes and drops so many arrays of this size.
void churn(int count, std::int64_t size_bytes);
void write_to(shoal::DeviceArray array);
// Makes an array of this size while it holds its argument, and returns the elements of both.
std::int64_t make_beside(const shoal::DeviceArray& held, std::int64_t size_bytes);
int hold_until_stopped(const std::string& folder, std::int64_t size_bytes);
// Writes to the same array in each call.
shoal::DeviceArray reuse_buffer();
std::size_t count_ended(const std::vector<shoal::Future<void>>& futures);

}  // namespace task_functions
