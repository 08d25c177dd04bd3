#include "tests/support/test_cluster.hpp"

#include <numeric>

namespace shoal::test {

TestCluster::TestCluster(const ClusterOptions& options)
    : cluster(LocalCluster::start(options)), client(Client::connect(cluster)) {}

Ints TestCluster::ints(const Array& array) const { return client.compute(array).to_vector<std::int64_t>(); }
Reals TestCluster::reals(const Array& array) const { return client.compute(array).to_vector<double>(); }

std::int64_t TestCluster::total(std::int64_t WorkerInfo::* counter) const {
  std::int64_t sum = 0;
  for (const auto& worker : client.info().workers) sum += worker.*counter;
  return sum;
}

std::int64_t TestCluster::used_bytes() const {
  std::int64_t sum = 0;
  for (const auto& worker : client.info().workers) sum += worker.memory.used_bytes;
  return sum;
}

Array counting(const Shape& shape, const Chunks& chunks, DType dtype) {
  Ints values(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
  std::iota(values.begin(), values.end(), 0);
  return from_array(values, shape, {.chunks = chunks, .dtype = dtype});
}

Array endless_work() {
  auto x = arange(std::int64_t{1} << 40, {.chunks = 1 << 25, .dtype = DType::float64});
  for (int i = 0; i < 25; ++i) x = 1 + 1 / x;
  return x.sum();
}

}  // namespace shoal::test
