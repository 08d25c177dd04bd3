#pragma once

#include "array/expression.hpp"
#include "core/graph.hpp"

namespace shoal {

struct Lowered {
  // Its outputs are the chunks of each root in turn, row-major.
  Graph graph{};
  // What its upload nodes index. The roots own the memory.
  std::vector<std::span<const std::byte>> uploads{};
};

// The graph that computes the roots on this cluster, each to its fate.
Lowered lower(std::span<const Expr> roots, std::span<const Fate> fates, std::uint64_t cluster);

}  // namespace shoal
