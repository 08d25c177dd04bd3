#include "array/api/broadcast.hpp"
#include "core/ir/scalar_value.hpp"
#include "core/os/system.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/random.hpp>

#include <cmath>

namespace shoal {
namespace {

// The dtype in which the values are drawn.
DType real_dtype(const char* function, const ArrayOptions& options) {
  const auto dtype = options.dtype.value_or(DType::float64);
  if (!is_float(dtype)) fail(Errc::invalid_argument, "{} gives real floats, not {}", function, to_string(dtype));
  return widened(dtype);
}

// A draw that throws is not counted.
Array next_draw(Draw draw, std::uint64_t seed, std::uint64_t& draws, const Shape& shape, const ArrayOptions& options) {
  auto grid = make_grid(checked_dims(shape), options.chunks);
  draw.seed = seed;
  draw.sequence = draws++;
  return array_of(make_expression(expr::Random{draw}, draw.dtype, std::move(grid)));
}

}  // namespace

RandomState::RandomState() : seed_(random_word()) {}

Array RandomState::normal(double mean, double stddev, const Shape& shape, const ArrayOptions& options) {
  if (stddev < 0) fail(Errc::invalid_argument, "normal: the standard deviation {} is negative", stddev);
  return next_draw({.distribution = Distribution::normal,
                    .dtype = real_dtype("normal", options),
                    .first = mean,
                    .second = stddev},
                   seed_, draws_, shape, options)
      .astype(options.dtype.value_or(DType::float64));
}

Array RandomState::uniform(double low, double high, const Shape& shape, const ArrayOptions& options) {
  if (!std::isfinite(high - low) || high < low) {
    fail(Errc::invalid_argument, "uniform: [{}, {}) is not a finite interval", low, high);
  }
  auto values = next_draw(
      {.distribution = Distribution::uniform, .dtype = real_dtype("uniform", options), .first = low, .second = high},
      seed_, draws_, shape, options);
  if (!options.dtype || !is_half(*options.dtype)) return values;
  // Rounding must not leave the interval.
  const auto rounded = values.astype(*options.dtype);
  const auto exact = rounded.astype(DType::float64);
  return where(exact < low, nextafter(rounded, HUGE_VAL),
               where(exact >= high && exact > low, nextafter(rounded, -HUGE_VAL), rounded));
}

Array RandomState::exponential(double scale, const Shape& shape, const ArrayOptions& options) {
  if (!(scale >= 0)) fail(Errc::invalid_argument, "exponential: the scale {} is not 0 or more", scale);
  const auto below_one = uniform(0, 1, shape, {.chunks = options.chunks, .dtype = real_dtype("exponential", options)});
  return (log1p(-below_one) * -scale).astype(options.dtype.value_or(DType::float64));
}

Array RandomState::integers(std::int64_t low, std::int64_t high, const Shape& shape, const ArrayOptions& options) {
  const auto dtype = options.dtype.value_or(DType::int64);
  if (high <= low) fail(Errc::invalid_argument, "integers: [{}, {}) is empty", low, high);
  const bool holds = dtype == DType::boolean ? low >= 0 && high <= 2 : fits(low, dtype) && fits(high - 1, dtype);
  if (is_inexact(dtype) || !holds) {
    fail(Errc::invalid_argument, "integers: {} is not an integer dtype that holds [{}, {})", to_string(dtype), low,
         high);
  }
  const auto range = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
  const Draw draw{.distribution = Distribution::integers, .dtype = DType::int64, .low = low, .range = range};
  return next_draw(draw, seed_, draws_, shape, options).astype(dtype);
}

}  // namespace shoal
