#pragma once

#include <shoal/client.hpp>

#include <functional>

namespace shoal::cli {

struct Problem {
  std::int64_t size = 4000;  // of each side of a square float64 array
  std::int64_t chunk_size = 1000;

  std::int64_t bytes() const { return size * size * 8; }
};

// A workload with its inputs in place.
struct Prepared {
  // One whole call through the public API, from building the expression until the devices have finished.
  std::function<Evaluated()> iterate;
  // Throws unless an iteration's result is right.
  std::function<void(const Evaluated&)> verify;
};

struct Workload {
  std::string name;
  Prepared (*prepare)(const Client&, const Problem&);
};

const std::vector<Workload>& workloads();

}  // namespace shoal::cli
