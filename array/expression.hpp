#pragma once

#include "array/access.hpp"
#include "array/grid.hpp"
#include "array/index_map.hpp"
#include "core/draw.hpp"
#include "core/ids.hpp"
#include "core/op.hpp"

namespace shoal {
namespace expr {

// These fuse into whatever reads them.

struct Constant {
  std::uint64_t bits;
};
// Each element's index · strides, as an int64.
struct Position {
  Dims strides;
};
// Each chunk lies within one chunk of the input.
struct View {
  IndexMap map;
};
struct Cast {};
// The inputs have its shape, and its grid refines theirs.
struct Apply {
  Op op;
};

// These always have chunks of their own.

struct Stored {
  std::uint64_t cluster;
  ChunkRange chunks;
  std::shared_ptr<const void> owner;  // releases the chunks

  const ChunkRange& chunks_on(std::uint64_t asking_cluster) const {
    if (asking_cluster != cluster) fail(Errc::invalid_argument, "the array was persisted on another cluster");
    return chunks;
  }
};
// The user's values, one chunk after another.
struct Host {
  HostMemory memory;
};
struct Random {
  Draw draw;
};
// Partial results of folding each chunk of the input along some axes. They are stacked on a new first axis, with a
// chunk for each of the input's along those axes, and the other axes follow.
struct Reduce {
  Op op;
  std::uint64_t axes;
};
// The input in other chunks.
struct Rechunk {};

}  // namespace expr

namespace detail {

// A node of a lazy array.
struct Expression {
  using Kind = std::variant<expr::Constant, expr::Position, expr::View, expr::Cast, expr::Apply, expr::Stored,
                            expr::Host, expr::Random, expr::Reduce, expr::Rechunk>;

  Expression(Kind node_kind, DType node_dtype, Grid node_grid, std::vector<Expr> node_inputs)
      : kind(std::move(node_kind)), dtype(node_dtype), grid(std::move(node_grid)), inputs(std::move(node_inputs)) {}
  Expression(const Expression&) = delete;
  Expression& operator=(const Expression&) = delete;
  // Frees a chain of any length without recursion.
  ~Expression();

  template <class T>
  const T* as() const {
    return std::get_if<T>(&kind);
  }
  Dims shape() const { return shape_of(grid); }
  std::size_t rank() const { return grid.size(); }

  Kind kind;
  DType dtype;
  Grid grid;
  std::vector<Expr> inputs;
};

}  // namespace detail

using detail::Expression;

Expr make_expression(Expression::Kind kind, DType dtype, Grid grid, std::vector<Expr> inputs = {});

Expr constant(std::uint64_t bits, DType dtype, Grid grid = {});
// `input` seen through `map` from an array of this shape. Its chunks follow the input's.
Expr view(const Expr& input, const IndexMap& map, const Dims& shape);
Expr cast(const Expr& input, DType dtype);
Expr rechunk(const Expr& input, Grid grid);

}  // namespace shoal
