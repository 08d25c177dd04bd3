// Prices a million European calls, and checks each price against plain C++.
#include <shoal/shoal.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

namespace {

constexpr std::int64_t count = 1'000'000;
constexpr double rate = 0.05;
constexpr double volatility = 0.2;

// One formula for a double and for a shoal::Array, whose functions are found by their arguments.
template <class T>
T call_price(const T& spot, const T& strike, const T& years) {
  using std::erfc, std::exp, std::log, std::sqrt;
  const auto normal_cdf = [](const T& x) { return erfc(-x / std::numbers::sqrt2) / 2; };
  const T spread = volatility * sqrt(years);
  const T d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  return spot * normal_cdf(d1) - strike * exp(-rate * years) * normal_cdf(d1 - spread);
}

}  // namespace

int main() try {
  const auto cluster = shoal::LocalCluster::start({.n_workers = 2});
  const auto client = shoal::Client::connect(cluster);

  shoal::RandomState random(1);
  const shoal::ArrayOptions options{.chunks = count / 8};
  const auto spot = random.uniform(50, 150, {count}, options);
  const auto strike = random.uniform(50, 150, {count}, options);
  const auto years = random.uniform(0.25, 5, {count}, options);
  const auto price = call_price(spot, strike, years);

  const auto host = client.evaluate({}, {spot, strike, years, price, price.mean()}).values;
  std::cout << "The mean price of " << count << " calls is " << host[4] << '\n';

  const auto spots = host[0].values<double>();
  const auto strikes = host[1].values<double>();
  const auto terms = host[2].values<double>();
  const auto prices = host[3].values<double>();
  for (std::int64_t i = 0; i < count; ++i) {
    const bool close = std::abs(prices[i] - call_price(spots[i], strikes[i], terms[i])) < 1e-10;
    if (!close) throw std::runtime_error("price " + std::to_string(i) + " is wrong");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
