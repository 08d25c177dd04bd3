#pragma once

#include <shoal/client.hpp>

#include <functional>

namespace shoal::cli {

// A size that is not given is the workload's own.
struct TableProblem {
  std::optional<std::int64_t> rows{};
  std::optional<std::int64_t> partition_rows{};
  double frac_match = 0.3;     // of the rows of merge
  double unique_ratio = 0.01;  // the keys of groupby, over its rows
};

struct Problem {
  std::int64_t size = 4000;  // of each side of a square float64 array
  std::int64_t chunk_size = 1000;
  std::int64_t second_size = 1000;  // the columns of svd, and the indexes of col_gather
  bool patterned = false;           // stored arrays hold a pattern, not random numbers, and results are sampled
  TableProblem table{};

  std::int64_t bytes() const { return size * size * 8; }
};

// A workload with its inputs in place.
struct Prepared {
  // One whole call through the public API, from building the expression until the devices have finished.
  std::function<Evaluated()> iterate;
  // Throws unless an iteration's result is right.
  std::function<void(const Evaluated&)> verify;
  // Gives the last result, if the iterations leave theirs somewhere else.
  std::function<HostArray()> collect{};
  // Describes the input, if that is a table.
  std::string table{};
};

// The one bare call on a GPU that a workload is held against.
enum class Floor {
  none,
  download,        // of the array, to pinned host memory
  read,            // of the array, which takes half as long as a copy
  copy,            // of the array, device to device
  matrix_product,  // of two such arrays, by cuBLAS
};

struct Workload {
  std::string name;
  std::function<Prepared(const Client&, const Problem&)> prepare;
  Floor floor = Floor::copy;
  bool by_default = true;  // or else only when it is named
};

const std::vector<Workload>& workloads();

}  // namespace shoal::cli
