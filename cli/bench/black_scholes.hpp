#pragma once

#include <cmath>
#include <numbers>

namespace shoal::cli {

// Of a European call, for a double or an Array.
template <class T>
T call_price(const T& spot, const T& strike, const T& years) {
  using std::erfc, std::exp, std::log, std::sqrt;
  constexpr double rate = 0.05;
  constexpr double volatility = 0.2;
  const auto normal_cdf = [](const T& x) { return 0.5 * erfc(x * (-std::numbers::sqrt2 / 2)); };
  const T spread = volatility * sqrt(years);
  const T d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  return spot * normal_cdf(d1) - strike * exp(-rate * years) * normal_cdf(d1 - spread);
}

}  // namespace shoal::cli
