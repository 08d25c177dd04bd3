#pragma once

#include <shoal/array.hpp>

namespace shoal {

struct ChoiceOptions {
  SHOAL_NAMED_ONLY;
  bool replace = true;       ///< Whether an element may be chosen again.
  std::optional<Array> p{};  ///< The probability of each element. They must add up to 1.
  Chunks chunks{};
};

/// Random arrays from cuRAND's Philox generator. A value depends on the seed, the number of draws made before, and its
/// row-major position. It does not depend on chunks, workers or retries, nor, beyond rounding, on the device.
class RandomState {
 public:
  /// Seeded from the system's entropy.
  RandomState();
  explicit RandomState(std::uint64_t seed) : seed_(seed) {}

  /// float64, or a narrower float if the options say so.
  Array normal(double mean, double stddev, const Shape& shape, const ArrayOptions& options = {});
  /// In [low, high). float64, or a narrower float if the options say so.
  Array uniform(double low, double high, const Shape& shape, const ArrayOptions& options = {});
  /// In [low, high). int64, or any integer dtype that holds the range.
  Array integers(std::int64_t low, std::int64_t high, const Shape& shape, const ArrayOptions& options = {});
  /// With mean `scale`. float64, or a narrower float if the options say so.
  Array exponential(double scale, const Shape& shape, const ArrayOptions& options = {});

  /// Numbers from 0 to count - 1.
  Array choice(Integer count, const Shape& shape, const ChoiceOptions& options = {});
  /// Elements along the array's first axis.
  Array choice(const Array& a, const Shape& shape, const ChoiceOptions& options = {});
  /// The numbers from 0 to count - 1, in a random order.
  Array permutation(Integer count, const ArrayOptions& options = {});
  /// The array, in a random order along its first axis.
  Array permutation(const Array& a);

 private:
  std::uint64_t seed_;
  std::uint64_t draws_ = 0;
};

}  // namespace shoal
