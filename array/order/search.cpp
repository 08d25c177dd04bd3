#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"
#include "array/api/lines.hpp"
#include "array/api/reduction_tree.hpp"
#include "array/lower/deferred.hpp"
#include "array/lower/homes.hpp"
#include "array/order/chunk_steps.hpp"
#include "array/order/keys.hpp"
#include "core/ir/scalar_value.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/reductions.hpp>
#include <shoal/sorting.hpp>

namespace shoal {
namespace {

// Past this many, sorting the two arrays together is less work than searching every group for every value.
constexpr std::int64_t max_searched_groups = 16;

Expr ranks_summed(const Expr& sorted, const Expr& values, bool counts_equal) {
  return fold_partials(ranks_in_chunks(sorted, values, counts_equal), Op::add, largest_chunk(values->grid));
}

// A stable sort puts a value before the elements that equal it, or after them.
Array ranks_by_merging(const Array& sorted, const Array& values, bool counts_equal) {
  const auto flat = values.reshape({-1});
  const auto order = argsort(counts_equal ? concat({sorted, flat}) : concat({flat, sorted}));
  const auto passed = cumulative_sum(counts_equal ? order < sorted.size() : order >= flat.size());
  return take(passed, slice(argsort(order), 0, counts_equal ? sorted.size() : 0, flat.size())).reshape(values.shape());
}

Array ranks(const Array& sorted, const Array& values, bool counts_equal) {
  const auto as_keys = [](const Array& a) {
    return expression_of(is_complex(a.dtype()) ? a.astype(DType::complex128) : keys_of(a));
  };
  const auto [table, wanted] = std::pair(as_keys(sorted), as_keys(values));
  if (table->grid[0].count() == 1 || values.size() <= usual_elements(table->grid))
    return array_of(ranks_summed(table, wanted, counts_equal));
  const auto build = [counts_equal](const expr::Inputs& inputs, FirstRuns& runs) {
    const auto most_elements = runs.capacity().task_bytes() / 2 / static_cast<double>(item_bytes(inputs[0]->dtype));
    auto groups = grouped(inputs[0]->grid, {.most_elements = most_elements});
    if (groups[0].count() <= max_searched_groups)
      return ranks_summed(rechunk(inputs[0], std::move(groups)), inputs[1], counts_equal);
    return expression_of(ranks_by_merging(array_of(inputs[0]), array_of(inputs[1]), counts_equal));
  };
  return array_of(deferred(DType::int64, wanted->grid, {table, wanted}, build));
}

// NumPy compares a number in its own dtype. An integer that fits stays exact this way.
Array comparable_with(const Array& other, const Operand& operand) {
  const auto* number = number_in(operand);
  if (number != nullptr && is_integer(number->dtype()) && is_integer(other.dtype()) && fits(*number, other.dtype()))
    return array_of(operand_as(operand, other.dtype()));
  return own_array(operand);
}

// A signed integer and a uint64 promote to float64, which rounds.
bool differ_in_sign(const Array& a, const Array& b) {
  return is_integer(a.dtype()) && is_integer(b.dtype()) && !is_integer(result_type(a.dtype(), b.dtype()));
}

}  // namespace

Array searchsorted(const Array& sorted, const Operand& values, const SearchOptions& options) {
  if (sorted.ndim() != 1)
    fail(Errc::invalid_argument, "searchsorted takes an array of one axis, not shape {}", to_string(sorted.shape()));
  if (options.sorter && options.sorter->shape() != sorted.shape()) {
    fail(Errc::invalid_argument, "searchsorted: the sorter has shape {}, and the array {}",
         to_string(options.sorter->shape()), to_string(sorted.shape()));
  }
  const auto table = options.sorter ? take(sorted, *options.sorter) : sorted;
  const auto wanted = comparable_with(table, values);
  const bool counts_equal = options.side == SearchOptions::right;
  if (!differ_in_sign(table, wanted)) {
    const auto dtype = result_type(table.dtype(), wanted.dtype());
    return ranks(table.astype(dtype), wanted.astype(dtype), counts_equal);
  }
  const bool has_sign = is_signed_integer(table.dtype());
  const auto dtype = has_sign ? DType::int64 : DType::uint64;
  return where(wanted.astype(DType::int64) < 0, has_sign ? table.size() : 0,
               ranks(table.astype(dtype), wanted.astype(dtype), counts_equal));
}

Array isin(const Operand& elements, const Operand& candidates, const IsinOptions& options) {
  auto all = comparable_with(own_array(elements), candidates);
  auto each = comparable_with(all, elements);
  const bool are_mixed = differ_in_sign(all, each);
  const auto dtype = are_mixed ? DType::int64 : result_type(all.dtype(), each.dtype());
  all = sort(all.astype(dtype).reshape({all.size()}));
  each = each.astype(dtype);
  const auto is_found = ranks(all, each, true) > ranks(all, each, false) && (are_mixed ? each >= 0 : !isnan(each));
  return options.invert ? !is_found : is_found;
}

}  // namespace shoal
