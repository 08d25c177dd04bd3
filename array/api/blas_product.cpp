// A chunk of a product is the sum, over the inner axis, of the products of pairs of chunks. The grids alone decide
// between two ways to add them up, since those round differently:
//
// - A result with few chunks has too little parallel work. Each pair is multiplied where it is, and a tree adds them.
// - Otherwise each chunk is accumulated at its home, pair after pair. How many pairs one task takes changes no bit.
#include "array/api/blas_product.hpp"

#include "array/api/blocks.hpp"
#include "array/api/reduction_tree.hpp"
#include "array/api/result_grid.hpp"
#include "core/ir/graph.hpp"
#include "routines/matmul/matmul.hpp"

#include <algorithm>

namespace shoal {
namespace {

// A result with so many chunks keeps a cluster busy, however long the inner axis is.
constexpr std::int64_t many_chunks = 64;
constexpr double max_pairs = 64;
// Where pairs travel, a task takes only enough to pay for itself, so that the next ones travel while it runs.
constexpr double travelling_bytes = 16 << 20;
// Multiply-adds that take as long as writing one byte.
constexpr double operations_per_byte = 8;

// Whether it is a view whose last two axes are in the other order in memory.
bool is_transposed(const Expression& seen) {
  const auto* as_view = seen.as<expr::View>();
  if (as_view == nullptr) return false;
  const auto source_of = [&](int from_end) {
    return std::ranges::find(as_view->map, static_cast<int>(seen.rank()) - from_end, &AxisMap::axis);
  };
  return source_of(1) < source_of(2) && source_of(2) != as_view->map.end();
}

bool are_the_same(const Expr& a, const Expr& b) {
  const auto* first = a->as<expr::View>();
  const auto* second = b->as<expr::View>();
  return a == b || (first != nullptr && second != nullptr && first->map == second->map &&
                    a->inputs[0] == b->inputs[0] && a->grid == b->grid);
}

// One side of a product. A transposition is left to BLAS instead of being copied.
struct Factor {
  Factor(const Expr& seen, Grid grid) : upright(seen), transposed(is_transposed(*seen)) {
    if (transposed) {
      auto swapped = identity_map(seen->rank());
      auto shape = seen->shape();
      std::swap(swapped.end()[-1], swapped.end()[-2]);
      std::swap(shape.end()[-1], shape.end()[-2]);
      std::swap(grid.end()[-1], grid.end()[-2]);
      upright = view(seen, swapped, shape);
    }
    stored = rechunk(upright, std::move(grid));
  }

  Expr upright;
  bool transposed;
  Expr stored;
};

struct Product {
  Cuts m, n, k;
  bool a_transposed, b_transposed;
  // As in a.T() times a. The result's chunks on the diagonal then multiply each chunk by its own transpose.
  bool symmetric;

  ReplayKey key(std::int64_t first, std::int64_t end) const {
    return ReplayKey("matmul", a_transposed, b_transposed, symmetric, first, end);
  }

  // Adds the pairs from `first` to before `end`, for one chunk of the result.
  expr::BlockTask task(std::int64_t first, std::int64_t end, std::int64_t chunk, const Box& box) const {
    const auto column = chunk % n.count();
    const auto row = chunk / n.count() % m.count();
    const auto batch = chunk / n.count() / m.count();
    const auto operations =
        static_cast<double>(product(box.shape)) * static_cast<double>(k.start(end) - k.start(first));
    expr::BlockTask task{
        .arguments = {product({box.shape.begin(), box.shape.end() - 2}), m.length(row), n.length(column),
                      a_transposed ? 1 : 0, b_transposed ? 1 : 0, symmetric && row == column ? 1 : 0},
        .cost = static_cast<std::int64_t>(std::min(operations / operations_per_byte, 0x1p59))};
    for (auto inner = first; inner < end; ++inner) {
      const auto in_a = a_transposed ? inner * m.count() + row : row * k.count() + inner;
      const auto in_b = b_transposed ? column * k.count() + inner : inner * n.count() + column;
      task.inputs.push_back({0, batch * m.count() * k.count() + in_a});
      task.inputs.push_back({1, batch * k.count() * n.count() + in_b});
      task.arguments.push_back(k.length(inner));
    }
    return task;
  }
};

Expr summed_as_tree(const Product& whole, Grid grid, const Expr& a, const Expr& b) {
  const auto task_for = [whole, count = chunk_count(grid)](std::int64_t chunk, const Box& box) {
    return whole.task(chunk / count, chunk / count + 1, chunk % count, box);
  };
  grid.insert(grid.begin(), Cuts::regular(whole.k.count(), 1));
  return fold_partials(
      blocks(Routine{"matmul", a->dtype}, product_dtype(a->dtype), std::move(grid), {a, b}, whole.key(0, 0), task_for),
      Op::add, std::max(largest_chunk(a->grid), largest_chunk(b->grid)));
}

Expr accumulated(const Product& whole, const Grid& grid, const expr::Inputs& factors, const Capacity& capacity) {
  const auto dtype = factors[0]->dtype;
  const auto bytes = [&](const Grid& of) { return static_cast<double>(largest_chunk(of) * item_bytes(dtype)); };
  auto room_bytes = capacity.task_bytes() - 2 * bytes(grid) * (is_half(dtype) ? 2 : 1);
  if (capacity.workers > 1) room_bytes = std::min(room_bytes, travelling_bytes);
  // More tasks than a graph may have would be no use.
  const auto least_pairs = ceil_div(chunk_count(grid) * whole.k.count(), max_graph_nodes / 4);
  const auto pairs =
      std::max(least_pairs, static_cast<std::int64_t>(std::clamp(
                                room_bytes / (bytes(factors[0]->grid) + bytes(factors[1]->grid)), 1.0, max_pairs)));
  std::vector inputs{factors[0], factors[1]};
  for (std::int64_t first = 0; first < whole.k.count(); first += pairs) {
    const auto end = std::min(first + pairs, whole.k.count());
    const auto task_for = [=](std::int64_t chunk, const Box& box) {
      auto task = whole.task(first, end, chunk, box);
      if (first > 0) task.inputs.push_back({2, chunk});
      return task;
    };
    inputs = {factors[0], factors[1],
              blocks(Routine{"matmul", dtype}, product_dtype(dtype), grid, inputs, whole.key(first, end), task_for)};
  }
  return inputs[2];
}

}  // namespace

Expr blas_product(const Expr& a, const Expr& b) {
  auto batch = refine(Grid(a->grid.begin(), a->grid.end() - 2), Grid(b->grid.begin(), b->grid.end() - 2));
  const auto matrices = [&](const Cuts& rows, const Cuts& columns) {
    auto grid = batch;
    grid.insert(grid.end(), {rows, columns});
    return grid;
  };
  auto grid =
      bounded(matrices(a->grid.end()[-2], b->grid.back()), std::max(largest_chunk(a->grid), largest_chunk(b->grid)));
  batch.assign(grid.begin(), grid.end() - 2);
  const auto [m, n] = std::pair(grid.end()[-2], grid.back());
  const auto k = without_empty_chunks(refine(a->grid.back(), b->grid.end()[-2]));
  const Factor left(a, matrices(m, k));
  Factor right(b, matrices(k, n));
  const bool symmetric = left.transposed != right.transposed && m == n && are_the_same(left.upright, right.upright);
  if (symmetric) right.stored = left.stored;
  const Product whole{m, n, k, left.transposed, right.transposed, symmetric};
  if (chunk_count(grid) < std::min(k.count(), many_chunks))
    return summed_as_tree(whole, std::move(grid), left.stored, right.stored);
  if (k.count() == 1) return accumulated(whole, grid, {left.stored, right.stored}, {});
  const auto build = [whole, grid](const expr::Inputs& factors, const Capacity& capacity) {
    return accumulated(whole, grid, factors, capacity);
  };
  return make_expression(expr::Tailored{build}, product_dtype(a->dtype), std::move(grid), {left.stored, right.stored});
}

}  // namespace shoal
