#include "array/api/blocks.hpp"
#include "routines/bins/bins.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/reductions.hpp>

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

void check_bin_count(const char* function, std::int64_t bins) {
  if (bins < 0 || bins > max_bins)
    fail(Errc::invalid_argument, "{}: {} bins are not from 0 to {}", function, bins, max_bins);
}

// `inputs` are the values, and the edges if the routine reads them. Each task writes `length` counts.
Array count_bins(const Routine& routine, const std::vector<Expr>& inputs, std::int64_t bins, std::int64_t length) {
  const auto& values = *inputs[0];
  const auto chunks = chunk_count(values.grid);
  Grid grid{Cuts::whole(length)};
  if (chunks > 1) grid.insert(grid.begin(), Cuts::regular(chunks, 1));
  const auto task_for = [bins, source = values.grid, size = item_bytes(values.dtype), count = inputs.size()](
                            std::int64_t chunk, const Box&) {
    expr::BlockTask task{{{0, chunk}, {1, 0}}, {bins}, product(chunk_box(source, chunk).shape) * size};
    task.inputs.resize(count);
    return task;
  };
  const auto counts =
      array_of(blocks(routine, DType::int64, std::move(grid), inputs, ReplayKey("histogram", bins), task_for));
  return chunks > 1 ? counts.sum(0) : counts;
}

}  // namespace

Array bincount(const Array& a, Integer length) {
  if (is_inexact(a.dtype()) || a.shape().size() != 1) {
    fail(Errc::invalid_argument, "bincount takes integers along one axis, not {} of shape {}", to_string(a.dtype()),
         to_string(a.shape()));
  }
  const auto bins = length.value();
  check_bin_count("bincount", bins);
  const auto counts = count_bins({"histogram", a.dtype()}, {expression_of(a)}, bins, bins + 1);
  return guarded(counts[Slice{0, -1}], counts[-1] != 0,
                 fmt::format("bincount: a value is negative, or not below the length {}", bins));
}

Array histogram(const Array& a, const std::vector<double>& edges) {
  if (edges.size() < 2 || std::ranges::any_of(edges, [](double edge) { return std::isnan(edge); }) ||
      !std::ranges::is_sorted(edges)) {
    fail(Errc::invalid_argument, "histogram needs two or more edges in rising order");
  }
  if (is_complex(a.dtype())) fail(Errc::invalid_argument, "histogram is not defined for {}", to_string(a.dtype()));
  if (is_half(a.dtype())) return histogram(a.astype(DType::float32), edges);
  const auto bins = std::ssize(edges) - 1;
  check_bin_count("histogram", bins);
  std::vector inputs{expression_of(a)};
  if (std::ssize(edges) > max_edges_in_routine)
    inputs.push_back(expression_of(from_array(edges, {edges.size()}, {.chunks = -1})));
  return count_bins(histogram_routine(a.dtype(), edges), inputs, bins, bins);
}

}  // namespace shoal
