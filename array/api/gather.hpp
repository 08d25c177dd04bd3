// What the functions share that take elements along an axis by their indexes.
#pragma once

#include "array/lower/expression.hpp"
#include "array/lower/homes.hpp"

#include <array>

namespace shoal {

// Any worker that runs other tasks of an array can hold so many of its chunks.
inline constexpr std::int64_t few_sources = 2;

// Some chunks along an axis: the first, and the one after the last.
using ChunkSpan = std::array<std::int64_t, 2>;
// Those that each chunk of a result reads.
using Sources = std::vector<ChunkSpan>;

// The chunks that hold the elements from `first` to before `end`, of which there are some.
ChunkSpan chunks_between(const Cuts& cuts, std::int64_t first, std::int64_t end);

// `indexes` has one axis, whose chunks the result takes, and valid int32 or int64 values.
Expr gather(const Expr& input, int axis, const Expr& indexes, const Sources& sources);
// The same, for indexes that count from the start of their first source.
Expr gather_within(const Expr& input, int axis, const Expr& indexes, const Sources& sources);

// For the groups of an exchange (array/lower/exchange.hpp), in elements along the axis.
GroupBounds gather_bounds(const Expression& input, int axis, const Capacity& capacity);
// Whether each task may read so many chunks itself, so that no exchange is needed.
bool gathers_directly(const Cuts& input, std::int64_t sources, const Cuts& output, const GroupBounds& bounds,
                      const Capacity& capacity);
// The groups of the input for an exchange that takes `count` elements.
Cuts source_groups(const Cuts& input, std::int64_t count, GroupBounds bounds);
// The second half of that exchange. `places` are the indexes in `packed`, whose chunks are the parcels.
Expr unpacked(const Expr& packed, int axis, const Expr& places, const Cuts& result_groups,
              const Sources& parcels_of_groups);

}  // namespace shoal
