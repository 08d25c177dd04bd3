// a[...] and a.set(...). The slices among the indexes are applied first, and then the arrays.
#include "array/api/broadcast.hpp"
#include "array/api/indexing.hpp"
#include "array/order/scatter.hpp"
#include "array/order/take.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

template <class Kind>
bool is(const Index& index) {
  return std::holds_alternative<Kind>(detail::Access::value(index));
}

bool is_mask(const Array& index) { return index.dtype() == DType::boolean; }

// Indexes among which there are arrays.
class ArrayIndexes {
 public:
  ArrayIndexes(const Array& a, std::span<const Index> indexes) {
    for (const auto& index : indexes) {
      if (!is<Expr>(index)) {
        slices_.push_back(index);
        continue;
      }
      const auto& array = arrays_.emplace_back(array_of(std::get<Expr>(detail::Access::value(index))));
      slices_.insert(slices_.end(), axes_of(array), Slice{});
    }
    base_ = sliced(a, slices_);
    find_axes(a, indexes);
  }

  const std::vector<Index>& slices() const { return slices_; }
  const std::vector<Array>& arrays() const { return arrays_; }
  // What the slices leave, with the axes that the arrays index next to each other.
  Array table() const { return moveaxis(base_, axes_, places_); }
  Array from_table(const Array& table) const { return moveaxis(table, places_, axes_); }
  int first_axis() const { return first_axis_; }
  int axis_count() const { return static_cast<int>(axes_.size()); }

  Dims indexed_shape() const {
    Dims shape;
    for (const auto axis : axes_) shape.push_back(base_.shape()[axis]);
    return shape;
  }

  // Row-major, within the indexed axes.
  Array places(const char* function) const {
    const auto shape = indexed_shape();
    auto flat = checked_indexes(function, arrays_[0], shape[0]);
    for (std::size_t i = 1; i < arrays_.size(); ++i) {
      common_shape(function, std::array{expression_of(flat), expression_of(arrays_[i])});
      flat = flat * shape[i] + checked_indexes(function, arrays_[i], shape[i]);
    }
    return flat;
  }

 private:
  static int axes_of(const Array& index) { return is_mask(index) ? index.ndim() : 1; }

  // As in NumPy, integers count as arrays here. If anything stands between two of those, their axes go first.
  void find_axes(const Array& a, std::span<const Index> indexes) {
    const auto named = std::ranges::count_if(slices_, is<Slice>) + std::ranges::count_if(slices_, is<std::int64_t>);
    int axis = 0;
    int stretches = 0;
    bool follows_array = false;
    for (auto array = arrays_.begin(); const auto& index : indexes) {
      const bool counts = is<Expr>(index) || is<std::int64_t>(index);
      if (counts && !follows_array) first_axis_ = ++stretches == 1 ? axis : 0;
      follows_array = counts;
      if (!counts) axis += is<Ellipsis>(index) ? a.ndim() - static_cast<int>(named) : 1;
      for (auto left = is<Expr>(index) ? axes_of(*array++) : 0; left > 0; --left) axes_.push_back(axis++);
    }
    places_.resize(axes_.size());
    std::iota(places_.begin(), places_.end(), first_axis_);
  }

  std::vector<Index> slices_;  // with a whole slice for each axis that an array indexes
  std::vector<Array> arrays_;
  Array base_;
  std::vector<int> axes_;    // of the base
  std::vector<int> places_;  // of those axes in the table
  int first_axis_ = 0;
};

Array with_mask_set(const ArrayIndexes& indexes, const Operand& values) {
  const auto& mask = indexes.arrays()[0];
  if (indexes.arrays().size() > 1)
    fail(Errc::invalid_argument,
         "set: a mask must be the only array among the indexes; Client::nonzero makes integers of it");
  if (expression_of(mask)->shape() != indexes.indexed_shape()) {
    fail(Errc::invalid_argument, "set: a mask of shape {} does not suit axes of shape {}", to_string(mask.shape()),
         to_string(indexes.indexed_shape()));
  }
  const auto table = indexes.table();
  return scattered_by_mask(table, indexes.first_axis(), mask,
                           values_for(table, values, table.ndim() - mask.ndim() + 1));
}

Array with_places_set(const ArrayIndexes& indexes, const Operand& values) {
  const auto table = indexes.table();
  const auto places = indexes.places("set");
  return scattered(table, indexes.first_axis(), indexes.axis_count(), places,
                   values_for(table, values, table.ndim() - indexes.axis_count() + places.ndim()));
}

}  // namespace

Array Array::operator[](const Index& index) const { return (*this)[std::span(&index, 1)]; }
Array Array::operator[](std::initializer_list<Index> indexes) const { return (*this)[std::span(indexes)]; }

Array Array::operator[](std::span<const Index> indexes) const {
  if (std::ranges::none_of(indexes, is<Expr>)) return sliced(*this, indexes);
  const ArrayIndexes all(*this, indexes);
  if (std::ranges::any_of(all.arrays(), is_mask)) {
    fail(Errc::invalid_argument,
         "the shape of what a mask selects depends on its values; use Client::extract or Client::compress");
  }
  const auto table = all.table();
  auto merged = expression_of(table)->shape();
  const auto first = merged.begin() + all.first_axis();
  merged.insert(merged.erase(first, first + all.axis_count()), product(all.indexed_shape()));
  return take_checked(table.reshape(merged), all.places("indexing"), all.first_axis());
}

Array Array::set(const std::vector<Index>& indexes, const Operand& values) const {
  if (std::ranges::none_of(indexes, is<Expr>)) return with_slice_set(*this, indexes, values);
  const ArrayIndexes all(*this, indexes);
  const auto table =
      std::ranges::any_of(all.arrays(), is_mask) ? with_mask_set(all, values) : with_places_set(all, values);
  // Nothing changes in an empty table, but its indexes are still checked.
  if (table.size() == 0) return where(table.any(), *this, *this);
  return with_slice_set(*this, all.slices(), all.from_table(table));
}

}  // namespace shoal
