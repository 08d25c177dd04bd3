// Nothing is ever written out of order. Each element of the table finds which value is its own, if any, and takes that.
#include "array/order/scatter.hpp"

#include "array/api/blocks.hpp"
#include "array/api/lines.hpp"
#include "array/order/by_key.hpp"
#include "array/order/take.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/reductions.hpp>

namespace shoal {
namespace {

// `shape`, with `count` lengths from `axis` on replaced.
Dims replaced(const Shape& shape, int axis, int count, const Shape& lengths) {
  Dims result(shape.begin(), shape.begin() + axis);
  result.insert(result.end(), lengths.begin(), lengths.end());
  result.insert(result.end(), shape.begin() + axis + count, shape.end());
  return result;
}

Array with_rank(Array values, int rank) {
  while (values.ndim() < rank) values = expand_dims(values);
  return values;
}

// `is_set` and `sources` have the shape of the indexed axes. The values have one axis in place of those.
Array merged(const Array& table, int axis, const Array& is_set, const Array& sources, const Array& values) {
  const auto given = values.shape()[axis] == 1
                         ? values.reshape(replaced(values.shape(), axis, 1, Dims(is_set.ndim(), 1)))
                         : take_checked(values, clip(sources, 0, values.shape()[axis] - 1), axis);
  auto condition = is_set;
  while (condition.ndim() < table.ndim() - axis) condition = expand_dims(condition, -1);
  return where(condition, given, table).rechunk(table.chunks());
}

}  // namespace

Array scattered(const Array& table, int axis, int rank, const Array& places, const Array& values) {
  const auto region = replaced(table.shape(), axis, rank, places.shape());
  (void)broadcast_to(values, region);  // throws if the shapes do not agree
  if (places.size() == 0) return table;
  auto given = with_rank(values, static_cast<int>(region.size()));
  const auto own = expression_of(given)->shape();
  const bool varies = product({own.begin() + axis, own.begin() + axis + places.ndim()}) > 1;
  if (varies) given = broadcast_to(given, replaced(own, axis, places.ndim(), places.shape()));
  given = given.reshape(replaced(own, axis, places.ndim(), {varies ? places.size() : 1}));

  const auto& grid = expression_of(table)->grid;
  const Grid indexed(grid.begin() + axis, grid.begin() + axis + rank);
  const auto keys = places.reshape({-1});
  const auto& rows = expression_of(keys)->grid;
  const auto cuts = Cuts::regular(product(shape_of(indexed)), std::max(usual_elements(indexed), rows[0].longest()));
  const auto last = combined_by_key("set", KeyOp::max, array_of(index_along(rows, 0)), keys, cuts);
  const auto sources = last.reshape(shape_of(indexed));
  return merged(table, axis, sources >= 0, sources, given);
}

Array scattered_by_mask(const Array& table, int axis, const Array& mask, const Array& values) {
  const auto given = with_rank(values, table.ndim() - mask.ndim() + 1);
  const auto count = given.shape()[axis];
  (void)broadcast_to(given, replaced(table.shape(), axis, mask.ndim(), {count}));  // throws if the shapes do not agree
  if (count == 1) return merged(table, axis, mask, mask, given);
  const auto sources = (cumulative_sum(mask.reshape({mask.size()})) - 1).reshape(mask.shape());
  return guarded(count == 0 ? table : merged(table, axis, mask, sources, given), count_nonzero(mask) != count,
                 fmt::format("set: the mask does not select as many elements as the {} values", count));
}

}  // namespace shoal
