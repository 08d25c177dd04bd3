#pragma once

#include "tests/support/errors.hpp"
#include "tests/support/hardware.hpp"

#include <shoal/shoal.hpp>

namespace shoal::test {

using Ints = std::vector<std::int64_t>;
using Reals = std::vector<double>;

struct TestCluster {
  explicit TestCluster(const ClusterOptions& options);
  TestCluster(DeviceKind device, int workers) : TestCluster({.device = device, .n_workers = workers}) {}

  Ints ints(const Array& array) const;
  Reals reals(const Array& array) const;
  // A counter, added up over the workers.
  std::int64_t total(std::int64_t WorkerInfo::* counter) const;
  std::int64_t used_bytes() const;

  LocalCluster cluster;
  Client client;
};

// 0, 1, 2, ... in this shape.
Array counting(const Shape& shape, const Chunks& chunks, DType dtype = DType::int64);

// Runs for minutes on any device, in little memory.
Array endless_work();

}  // namespace shoal::test
