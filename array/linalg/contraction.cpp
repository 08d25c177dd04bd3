#include "array/linalg/contraction.hpp"

#include "core/ir/dims.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/linalg.hpp>

#include <algorithm>

namespace shoal {
namespace {

bool is_among(const Labels& labels, int label) { return std::ranges::count(labels, label) > 0; }

Labels all_of(std::initializer_list<Labels> groups) {
  Labels all;
  for (const auto& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

Dims lengths_of(const Labelled& a, const Labels& labels) {
  Dims lengths;
  for (const auto label : labels) lengths.push_back(a.array.shape()[a.axis_of(label)]);
  return lengths;
}

// With an axis of length 1 for each of the labels that it lacks.
Array spread_over(const Labelled& a, const Labels& labels) {
  Labels own;
  std::vector<Index> indexes;
  for (const auto label : labels) {
    if (a.has(label)) own.push_back(label);
    indexes.push_back(a.has(label) ? Index(Slice{}) : Index(newaxis));
  }
  return a.arranged(own)[indexes];
}

Array as_stack(const Labelled& a, const Labels& stack, const Labels& rows, const Labels& columns) {
  auto shape = lengths_of(a, stack);
  shape.insert(shape.end(), {product(lengths_of(a, rows)), product(lengths_of(a, columns))});
  return a.arranged(all_of({stack, rows, columns})).reshape(shape);
}

}  // namespace

bool Labelled::has(int label) const { return is_among(labels, label); }
int Labelled::axis_of(int label) const { return static_cast<int>(std::ranges::find(labels, label) - labels.begin()); }

Array Labelled::arranged(const Labels& order) const {
  std::vector<int> axes(order.size());
  std::ranges::transform(order, axes.begin(), [this](int label) { return axis_of(label); });
  return array.transpose(axes);
}

Labelled summed(const Labelled& a, const Labels& kept) {
  Labels left;
  std::vector<int> axes;
  for (const auto label : a.labels) is_among(kept, label) ? left.push_back(label) : axes.push_back(a.axis_of(label));
  return {axes.empty() ? a.array : a.array.sum(axes).astype(a.array.dtype()), left};
}

Labelled contracted(const Labelled& a, const Labelled& b, const Labels& kept) {
  const auto left = summed(a, all_of({kept, b.labels}));
  const auto right = summed(b, all_of({kept, a.labels}));
  Labels stack;
  Labels rows;
  Labels inner;
  Labels columns;
  for (const auto label : left.labels)
    (right.has(label) ? (is_among(kept, label) ? stack : inner) : rows).push_back(label);
  std::ranges::copy_if(right.labels, std::back_inserter(columns), [&](int label) { return !left.has(label); });
  // Unless both are matrices, the time goes into reading or writing one array, and a fused sum does that best.
  if (inner.empty() || rows.empty() || columns.empty()) {
    const auto labels = rows.empty() ? right.labels : all_of({left.labels, columns});
    return summed({spread_over(left, labels) * spread_over(right, labels), labels}, kept);
  }
  auto shape = lengths_of(left, all_of({stack, rows}));
  for (const auto length : lengths_of(right, columns)) shape.push_back(length);
  return {matmul(as_stack(left, stack, rows, inner), as_stack(right, stack, inner, columns)).reshape(shape),
          all_of({stack, rows, columns})};
}

}  // namespace shoal
