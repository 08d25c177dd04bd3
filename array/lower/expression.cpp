#include "array/lower/expression.hpp"

#include "array/lower/exchange.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_set>

namespace shoal {
namespace {

std::atomic<std::uint64_t> made_count;

// The cuts of `length` indexes that walk along an axis with these cuts.
Cuts cuts_along(const Cuts& cuts, const AxisMap& map, std::int64_t length) {
  if (map.start == 0 && map.step == 1 && length == cuts.length()) return cuts;
  if (length == 0) return Cuts::whole(0);
  // Empty chunks stay, so that reversing twice gives the chunks that there were.
  if (map.step == -1 && length == cuts.length()) {
    Dims mirrored(cuts.count() + 1);
    for (std::int64_t i = 0; i <= cuts.count(); ++i) mirrored[i] = length - cuts.start(cuts.count() - i);
    return Cuts(std::move(mirrored));
  }
  Dims bounds{0};
  while (bounds.back() < length) {
    const auto chunk = cuts.find(map.start + map.step * bounds.back());
    const auto edge = map.step > 0 ? cuts.start(chunk + 1) - 1 : cuts.start(chunk);
    bounds.push_back(std::min(length, (edge - map.start) / map.step + 1));
  }
  return Cuts(std::move(bounds));
}

// A view of a tailored array, as a view of all of a smaller one. Null if it is that already.
Expr view_of_part(const Expression& whole, IndexMap map, const Dims& shape) {
  auto ranges = identity_map(map.size());
  Dims lengths;
  for (std::size_t axis = 0; axis < map.size(); ++axis) {
    auto& [outer, start, step] = map[axis];
    const auto last = lengths.emplace_back(outer == AxisMap::fixed ? 1 : shape[outer]) - 1;
    ranges[axis].start = std::min(start, start + last * step);
    ranges[axis].step = last > 0 ? std::abs(step) : 1;
    start = step < 0 ? last : 0;
    step = step < 0 ? -1 : 1;
  }
  if (lengths == whole.shape() || product(lengths) == 0) return nullptr;
  return view(whole.as<expr::Tailored>()->build_part(whole.inputs, ranges, lengths), map, shape);
}

// The next dtype on the way, for a cast that no program has.
DType dtype_between(DType from, DType to) {
  if (is_half(from)) return DType::float32;
  if (is_complex(from)) return info(from).real;
  if (is_complex(to)) return info(to).real;
  return item_bytes(from) <= 2 ? DType::float32 : DType::float64;
}

}  // namespace

const expr::Guard* guard_of(const Expression& node) {
  const auto* as_cast = node.as<expr::Cast>();
  return as_cast != nullptr ? as_cast->guard.get() : nullptr;
}

Expression::Expression(Kind&& node_kind, DType node_dtype, SharedGrid node_grid, Inputs&& node_inputs)
    : kind(std::move(node_kind)),
      dtype(node_dtype),
      shared_grid(std::move(node_grid)),
      grid(*shared_grid),
      inputs(std::move(node_inputs)),
      serial(made_count.fetch_add(1, std::memory_order_relaxed)),
      has_guards(guard_of(*this) != nullptr || std::ranges::any_of(inputs, &Expression::has_guards)),
      has_deferred(as<expr::Deferred>() != nullptr || std::ranges::any_of(inputs, &Expression::has_deferred) ||
                   (guard_of(*this) != nullptr && guard_of(*this)->violated->has_deferred)) {
  for (const auto& input : inputs) depth = std::max(depth, input->depth + 1);
  if (dtype == DType::complex128 && product(shape()) > max_array_bytes / item_bytes(dtype))
    fail(Errc::invalid_argument, "shape {} has more than the limit of 2^58 elements of complex128", to_string(shape()));
}

Expression::~Expression() {
  // The outermost destructor on this thread takes over the inputs of those that it causes.
  thread_local Inputs* orphans = nullptr;
  if (orphans != nullptr) {
    std::ranges::move(inputs, std::back_inserter(*orphans));
    return;
  }
  orphans = &inputs;
  while (!inputs.empty()) {
    auto next = std::move(inputs.back());
    inputs.pop_back();
    next.reset();
  }
  orphans = nullptr;
}

Expr make_expression(Expression::Kind kind, DType dtype, Grid grid, Expression::Inputs inputs) {
  // It is never freed, because the destructor of a program's static may still make arrays.
  static const auto* const no_axes = new SharedGrid(std::make_shared<const Grid>());
  return make_sibling(std::move(kind), dtype, grid.empty() ? *no_axes : std::make_shared<const Grid>(std::move(grid)),
                      std::move(inputs));
}

Expr make_sibling(Expression::Kind&& kind, DType dtype, SharedGrid grid, Expression::Inputs&& inputs) {
  return std::make_shared<Expression>(std::move(kind), dtype, std::move(grid), std::move(inputs));
}

Expr constant(std::uint64_t bits, DType dtype, Grid grid) {
  return make_expression(expr::Constant{bits}, dtype, std::move(grid));
}

Expr view(const Expr& input, const IndexMap& map, const Dims& shape) {
  if (shape == input->shape() && map == identity_map(shape.size())) return input;
  if (const auto* inner = input->as<expr::View>()) return view(input->inputs[0], compose(map, inner->map), shape);
  if (const auto* tailored = input->as<expr::Tailored>(); tailored != nullptr && tailored->build_part) {
    if (auto smaller = view_of_part(*input, map, shape)) return smaller;
  }
  Grid grid;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto source = std::ranges::find(map, static_cast<int>(axis), &AxisMap::axis);
    grid.push_back(source == map.end() ? Cuts::whole(shape[axis])
                                       : cuts_along(input->grid[source - map.begin()], *source, shape[axis]));
  }
  return make_expression(expr::View{map}, input->dtype, std::move(grid), {input});
}

Expr cast(const Expr& input, DType dtype) {
  if (!casts_directly(input->dtype, dtype)) return cast(cast(input, dtype_between(input->dtype, dtype)), dtype);
  return input->dtype == dtype ? input : make_sibling(expr::Cast{}, dtype, input->shared_grid, {input});
}

Expr rechunk(const Expr& input, Grid grid, double max_overlap) {
  if (input->grid == grid) return input;
  const auto* base = input->as<expr::View>() != nullptr ? input->inputs[0].get() : input.get();
  if (const auto* same = base->as<expr::Constant>()) return constant(same->bits, input->dtype, std::move(grid));
  if (const auto* tailored = input->as<expr::Tailored>(); tailored != nullptr && tailored->build_in) {
    if (const auto nearer = tailored->build_in(input->inputs, grid); nearer->grid != input->grid)
      return rechunk(nearer, std::move(grid), max_overlap);
  }
  const auto usual = static_cast<double>(std::max(largest_chunk(grid), largest_chunk(input->grid)));
  if (largest_overlap(grid, input->grid) > max_overlap * usual) return exchange(input, std::move(grid));
  return make_expression(expr::Rechunk{}, input->dtype, std::move(grid), {input});
}

Expr stored_in(const Expr& input, Grid grid) {
  return make_expression(expr::Rechunk{true}, input->dtype, std::move(grid), {input});
}

FoldOrder order_of_chunk(const Grid& input, std::uint64_t axes, const Dims& reduced_shape) {
  std::int64_t kept = 1;
  std::int64_t inner = 1;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const auto length = std::max<std::int64_t>(input[axis].longest(), 1);
    if (((axes >> axis) & 1U) == 0) {
      kept *= length;
      inner *= length;
    } else if (length > 1) {
      inner = 1;
    }
  }
  return fold_order(reduced_shape, kept, inner);
}

Expr guarded(const Expr& value, Expr violated, std::string message) {
  const auto guard = std::make_shared<const expr::Guard>(std::move(violated), std::move(message));
  return make_sibling(expr::Cast{guard}, value->dtype, value->shared_grid, {value});
}

std::vector<expr::Guard> guards_under(std::span<const Expr> roots) {
  std::vector<expr::Guard> guards;
  std::unordered_set<const Expression*> seen;
  std::vector<const Expression*> pending;
  const auto visit = [&](const Expr& node) {
    if (node->has_guards && seen.insert(node.get()).second) pending.push_back(node.get());
  };
  std::ranges::for_each(roots, visit);
  while (!pending.empty()) {
    const auto& node = *pending.back();
    pending.pop_back();
    if (const auto* guard = guard_of(node)) guards.push_back(*guard);
    std::ranges::for_each(node.inputs, visit);
  }
  return guards;
}

}  // namespace shoal
