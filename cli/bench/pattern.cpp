#include "cli/bench/pattern.hpp"

#include "core/ir/dims.hpp"

#include <shoal/shoal.hpp>

#include <algorithm>

namespace shoal::cli {
namespace {

std::int64_t sample_step(const Shape& shape) { return std::max<std::int64_t>(ceil_div(shape[0], 32), 1); }

}  // namespace

Array pattern(std::int64_t size, std::int64_t chunk_size, double low, double high, double step) {
  const auto index = arange(size, {.chunks = chunk_size});
  return low + (high - low) * remainder((expand_dims(index, 1) * size + index) * step, 1);
}

std::vector<double> sample(const Client& client, const Array& result) {
  const Slice some{.step = sample_step(result.shape())};
  return sample(client.compute(real(result.shape().size() == 1 ? result[some] : result[{some, some}])));
}

std::vector<double> sample(const HostArray& result) {
  if (result.size() == 1) return {result.item<double>()};
  const auto& shape = result.shape();
  const auto step = sample_step(shape);
  const auto columns = shape.size() == 1 ? 1 : shape[1];
  const auto converted = result.dtype() == DType::float64 ? std::vector<double>() : result.to_vector<double>();
  const auto all = converted.empty() ? result.values<double>() : std::span(converted);
  std::vector<double> values;
  for (std::int64_t y = 0; y < shape[0]; y += step) {
    for (std::int64_t x = 0; x < columns; x += step) values.push_back(all[y * columns + x]);
  }
  return values;
}

}  // namespace shoal::cli
