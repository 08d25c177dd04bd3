// A tall matrix is orthogonalised by the Cholesky factor of its Gram matrix, twice, which is nearly all matrix
// products. A first run measures what the first round has left. If that is near orthogonal, the second round makes it
// as accurate as Householder's method. Otherwise, for a condition over about 1 / sqrt(eps), a tree of Householder QRs
// takes over.
#include "array/linalg/qr.hpp"

#include "array/api/blocks.hpp"
#include "array/api/lines.hpp"
#include "array/linalg/panels.hpp"
#include "array/linalg/whole.hpp"
#include "array/lower/deferred.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal {
namespace {

using linalg::Qr;

// Of the Gram matrix from the identity, in the Frobenius norm. The condition is then below 2.
constexpr double max_distance = 0.5;
// Within one chunk, only a matrix this large and this thin repays a first run.
constexpr std::int64_t large_elements = 1 << 20;
constexpr std::int64_t thin_ratio = 8;

Qr householder(const Array& a, std::int64_t q_columns) {
  const auto r_rows = std::max(q_columns, std::min(rows_of(a), columns_of(a)));
  const auto factors =
      factorised("qr", a, q_columns, {{a.dtype(), {r_rows, columns_of(a)}}, {a.dtype(), {q_columns, rows_of(a)}}});
  return {matrix_transpose(factors[1]), factors[0]};
}

// Chunks of whole rows, with at least so many each.
Grid row_blocks(const Array& a, std::int64_t least_rows) {
  const auto& grid = expression_of(a)->grid;
  const auto columns = Cuts::whole(columns_of(a));
  const auto height = std::max(usual_elements(grid) / columns.length(), least_rows);
  const auto& own = grid.end()[-2];
  const auto rows = grid.back().count() == 1 && own.longest() >= least_rows ? without_empty_chunks(own)
                                                                            : Cuts::regular(own.length(), height);
  return joined(with_at_most(stack_grid(a), height / rows.longest()), {rows, columns});
}

// Each block of rows is factorised alone, and then the stack of their triangles.
Qr householder_tree(const Expr& blocks_of_rows, bool wants_q) {
  const auto& grid = blocks_of_rows->grid;
  const auto axis = static_cast<int>(grid.size()) - 2;
  const auto columns = grid.back().length();
  const auto dtype = blocks_of_rows->dtype;
  if (grid[axis].count() == 1) return householder(array_of(blocks_of_rows), wants_q ? columns : 0);
  Dims bounds{0};
  for (const auto rows : grid[axis].lengths()) bounds.push_back(bounds.back() + std::min(rows, columns));
  const auto triangles = with_cuts(grid, axis, Cuts(bounds));
  const auto cost = [columns](std::int64_t elements) {
    return cost_of_operations(static_cast<double>(elements) * static_cast<double>(columns));
  };

  const auto factorise = [=, cuts = grid[axis]](std::int64_t chunk, const Box& box) {
    const auto rows = cuts.length(chunk % cuts.count());
    const auto q_columns = wants_q ? box.shape[axis] : 0;
    return expr::BlockTask{.inputs = {{0, chunk}},
                           .arguments = {matrices_in(box), rows, columns, q_columns},
                           .cost = cost(matrices_in(box) * rows * columns),
                           .extra_output_bytes = {matrices_in(box) * rows * q_columns * item_bytes(dtype)}};
  };
  const auto local =
      blocks(Routine{"qr", dtype}, dtype, triangles, {expression_of(matrix_transpose(array_of(blocks_of_rows)))},
             ReplayKey("qr of blocks", wants_q), factorise);
  const auto height = std::max(grid[axis].longest(), 2 * columns);
  auto above = householder_tree(rechunk(local, with_cuts(grid, axis, Cuts::regular(bounds.back(), height))), wants_q);
  if (!wants_q) return above;

  const auto multiply = [=](std::int64_t chunk, const Box& box) {
    return expr::BlockTask{{{0, chunk, 1}, {1, chunk}},
                           {matrices_in(box), box.shape[axis], columns, 1, 0, 0, std::min(box.shape[axis], columns)},
                           cost(product(box.shape))};
  };
  return {array_of(blocks(Routine{"matmul", dtype}, dtype, grid, {local, rechunk(expression_of(above.q), triangles)},
                          ReplayKey("q of blocks"), multiply)),
          above.r};
}

// The upper factor R of a Gram matrix, transposed. So the x for which x R is b is the transpose of a forward
// substitution.
Array transposed_factor(const Array& gram) { return cholesky_by_panels(matrix_transpose(gram)).lower; }
Array divided(const Array& b, const Array& transposed) {
  return matrix_transpose(substituted(transposed, matrix_transpose(b), {.lower = true}));
}

// The basis, its correction, and R.
std::vector<Expr> tall_qr(const expr::Inputs& inputs, FirstRuns& runs, const expr::Deferred::Wanted& wanted) {
  const auto a = array_of(inputs[0]);
  const bool wants_basis = wanted[0];
  const auto first = transposed_factor(matmul(adjoint(a), a));
  const auto basis = array_of(rechunk(expression_of(divided(a, first)), inputs[0]->grid));
  const auto gram = matmul(adjoint(basis), basis);
  const auto identities = identities_like(gram, columns_of(a));
  const auto is_near = (vector_norm(gram - identities, {-2, -1}) <= max_distance).all();
  std::vector keep{expression_of(first), expression_of(gram)};
  if (wants_basis) keep.push_back(expression_of(basis));
  const auto [kept, verdict] = runs.run(keep, {expression_of(is_near)});
  if (!verdict.empty() && !verdict[0].item<bool>()) {
    const auto [q, r] = householder_tree(rechunk(inputs[0], row_blocks(a, 2 * columns_of(a))), wants_basis);
    return {expression_of(q), expression_of(identities), expression_of(r)};
  }
  const auto second = transposed_factor(array_of(kept[1]));
  return {wants_basis ? kept[2] : nullptr, expression_of(divided(identities, second)),
          expression_of(triu(matrix_transpose(matmul(array_of(kept[0]), second))))};
}

}  // namespace

ThinQr::ThinQr(const Array& a) {
  const auto [rows, columns] = std::pair(rows_of(a), columns_of(a));
  const auto usual = usual_elements(expression_of(a)->grid);
  const bool is_tall =
      rows * columns > usual ? rows >= 2 * columns : rows * columns >= large_elements && rows >= thin_ratio * columns;
  if (!is_tall) {
    auto whole = householder(a, columns);
    basis_ = std::move(whole.q);
    r = std::move(whole.r);
    return;
  }
  const auto tall = columns * columns <= usual ? rechunk(expression_of(a), row_blocks(a, columns)) : expression_of(a);
  const auto square = with_cuts(tall->grid, a.ndim() - 2, tall->grid.back());
  const auto factors = deferred(a.dtype(), {tall->grid, square, square}, {tall}, tall_qr);
  basis_ = array_of(factors[0]);
  correction_ = array_of(factors[1]);
  r = array_of(factors[2]);
}

Array ThinQr::q() const { return correction_ ? matmul(basis_, *correction_) : basis_; }
Array ThinQr::q_times(const Array& square) const {
  return matmul(basis_, correction_ ? matmul(*correction_, square) : square);
}

Qr linalg::qr(const Array& a, const QrOptions& options) {
  const auto matrices = as_matrices("qr", a);
  const auto [rows, columns] = std::pair(rows_of(a), columns_of(a));
  const auto q_columns = options.mode == QrMode::complete ? rows : std::min(rows, columns);
  const auto last = a.ndim() - 1;
  if (matrices.size() == 0)
    return {slice(identities_like(matrices, rows), last, 0, q_columns), slice(matrices, last - 1, 0, q_columns)};
  if (q_columns == columns) {
    const ThinQr thin(matrices);
    return {thin.q(), thin.r};
  }
  if (columns < 2 * rows || rows * columns <= usual_elements(expression_of(a)->grid))
    return householder(matrices, q_columns);
  // Only the first columns of a wide matrix decide Q.
  const auto [q, r] = householder(slice(matrices, last, 0, rows), rows);
  return {q, concat({r, matmul(adjoint(q), slice(matrices, last, rows, columns - rows))}, -1)};
}

}  // namespace shoal
