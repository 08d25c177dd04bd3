// A grid is halved again and again, each time across its longest side, and its chunks take their homes in that order.
// Any stretch of homes, such as one worker's or one host's, is therefore a compact part of the array.
#pragma once

#include "array/lower/grid.hpp"
#include "core/ir/graph.hpp"

namespace shoal {

// Row-major. An array of one chunk has no home, so that small arrays spread over the workers.
std::vector<Home> homes_of(const Grid& grid);
// The same for one chunk, of a grid with any number of them.
Home home_of(const Grid& grid, std::int64_t chunk);
// The same, for an array whose chunks follow each other row-major (Placement::contiguous).
std::vector<Home> contiguous_homes(std::int64_t chunks);

// A coarser grid, whose chunks are groups of chunks with neighbouring homes. There are at least `least_count` groups,
// and they are no larger than the bounds say, as far as single chunks allow.
struct GroupBounds {
  std::int64_t least_count = 1;
  double most_elements = max_elements;
  std::int64_t most_chunks = max_graph_nodes;
};
Grid grouped(const Grid& grid, const GroupBounds& bounds);

}  // namespace shoal
