#include "core/base/fail.hpp"
#include "core/ir/dims.hpp"

#include <shoal/creation.hpp>
#include <shoal/manipulation.hpp>

namespace shoal {

std::vector<Array> meshgrid(const std::vector<Array>& vectors, const MeshOptions& options) {
  if (vectors.size() > max_rank)
    fail(Errc::invalid_argument, "meshgrid: {} vectors are more than the limit of {} axes", vectors.size(), max_rank);
  const bool swaps = options.indexing == MeshOptions::xy && vectors.size() > 1;
  std::vector<Array> spread(vectors.size());
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    std::vector<Index> indexes(vectors.size(), newaxis);
    indexes[swaps && i < 2 ? 1 - i : i] = Slice{};
    spread[i] = vectors[i].reshape({vectors[i].size()})[indexes];
  }
  return broadcast_arrays(spread);
}

}  // namespace shoal
