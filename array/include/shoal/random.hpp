#pragma once

#include <shoal/array.hpp>

namespace shoal {

/// Random arrays from cuRAND's Philox generator. A value depends on the seed, the number of draws made before, and its
/// row-major position. It does not depend on chunks, workers or retries, nor, beyond rounding, on the device.
class RandomState {
 public:
  /// Seeded from the system's entropy.
  RandomState();
  explicit RandomState(std::uint64_t seed) : seed_(seed) {}

  /// float64, or float32 if the options say so.
  Array normal(double mean, double stddev, const Shape& shape, const ArrayOptions& options = {});
  /// In [low, high). float64, or float32 if the options say so.
  Array uniform(double low, double high, const Shape& shape, const ArrayOptions& options = {});
  /// In [low, high). int64, or any integer dtype that holds the range.
  Array integers(std::int64_t low, std::int64_t high, const Shape& shape, const ArrayOptions& options = {});

 private:
  std::uint64_t seed_;
  std::uint64_t draws_ = 0;
};

}  // namespace shoal
