#pragma once

#include "array/lower/access.hpp"
#include "array/lower/capacity.hpp"
#include "array/lower/grid.hpp"
#include "array/lower/index_map.hpp"
#include "array/lower/replay_key.hpp"
#include "core/base/ids.hpp"
#include "core/ir/draw.hpp"
#include "core/ir/fold_order.hpp"
#include "core/ir/kernel.hpp"

namespace shoal {

class FirstRuns;

using SharedGrid = std::shared_ptr<const Grid>;

namespace expr {

using Inputs = boost::container::small_vector<Expr, 3>;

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
// A kernel cannot fail, so a mistake that only the values show is found by computing a bool beside the result.
struct Guard {
  Expr violated;
  std::string message;
};
struct Cast {
  std::shared_ptr<const Guard> guard{};
};
// The inputs broadcast to its shape, and may have any chunks.
struct Apply {
  Op op;
};
// The input in other chunks.
struct Rechunk {
  bool is_stored = false;  // even if its readers could compute it
};
// Element i along the axis is element i - shift of the input, which wraps around.
struct Roll {
  int axis;
  std::int64_t shift;  // above 0 and below the length
};
// The inputs one after the other along the axis, each in its own chunks. Along the other axes all are cut alike.
struct Concat {
  int axis;
};
// The first input, with the second in place of the box that begins at `start`.
struct Overlay {
  Dims start;
};
// Partial results of folding each chunk of the first input along some axes. They are stacked on a new first axis, with
// a chunk for each of the input's along those axes, and the other axes follow. If there is a second input, with the
// same chunks, the results are its values at the extremes of the first (Opcode::fold_index).
struct Reduce {
  Op op;
  std::uint64_t axes;
};

// These always have chunks of their own.

struct Stored {
  std::uint64_t cluster;
  ChunkRange chunks;
  std::shared_ptr<const void> owner;           // releases the chunks
  void (*check)(const void* owner) = nullptr;  // throws if they are known to be out of reach

  const ChunkRange& chunks_on(std::uint64_t asking_cluster) const {
    if (check != nullptr) check(owner.get());
    if (asking_cluster != cluster) fail(Errc::invalid_argument, "the array was persisted on another cluster");
    return chunks;
  }
};
// The user's values, one chunk after another.
struct Host {
  HostMemory memory;
  std::optional<int> gpu{};  // the client's, if that is where the memory is
};
struct Random {
  Draw draw;
};
struct InputChunk {
  std::size_t input = 0;
  std::int64_t chunk = 0;    // row-major
  std::uint32_t output = 0;  // of the task that makes that chunk
};
struct BlockTask {
  std::vector<InputChunk> inputs{};
  Words arguments{};
  std::int64_t cost = 0;
  bool is_its_input = false;  // no task at all
  Words extra_output_bytes{};
};
// A task of one kernel for each chunk, over whole chunks of the inputs.
struct Blocks {
  // Must not hold an expression, or a long chain would be freed by recursion.
  using TaskFor = std::function<BlockTask(std::int64_t chunk, const Box& box)>;

  Words kernel;
  // A name for `task_for`, and whatever it depends on apart from the dtypes and grids of the node and of its inputs.
  // Equal keys promise equal tasks, which lets a loop replay its plans.
  ReplayKey key;
  TaskFor task_for;
  // If it is set, the tasks can leave out cells of this shape, and lowering tells each which are read (read_cells.hpp).
  // The key must hold it.
  Dims cell{};
};

// Stands for an array whose tasks depend on the cluster. Lowering begins by putting what `build` returns in its place,
// which must have the same grid, and the same bits for every capacity. `build` must not hold an expression.
struct Tailored {
  std::function<Expr(const Inputs& inputs, const Capacity& capacity)> build;
  // If it is set, a view of a part gets this array instead. Axis i of `ranges` maps to axis i, with a positive step.
  std::function<Expr(const Inputs& inputs, const IndexMap& ranges, const Dims& shape)> build_part{};
  // If it is set, the array can be made in other chunks as cheaply, and a rechunk gets this one instead. Its grid may
  // still differ from the wanted one.
  std::function<Expr(const Inputs& inputs, const Grid& wanted)> build_in{};
};
// Stands for arrays whose tasks depend on values, which a first run finds (array/lower/deferred.hpp). Only its
// DeferredResult nodes read it. `wanted` says which of those the call needs, and the others may be null.
struct Deferred {
  using Wanted = std::vector<bool>;
  using Build = std::function<std::vector<Expr>(const Inputs& inputs, FirstRuns& runs, const Wanted& wanted)>;
  Build build;
  std::size_t results;
};
struct DeferredResult {
  std::size_t index;
};

}  // namespace expr

namespace detail {

// A node of a lazy array.
struct Expression {
  using Kind = std::variant<expr::Constant, expr::Position, expr::View, expr::Cast, expr::Apply, expr::Rechunk,
                            expr::Roll, expr::Concat, expr::Overlay, expr::Reduce, expr::Stored, expr::Host,
                            expr::Random, expr::Blocks, expr::Tailored, expr::Deferred, expr::DeferredResult>;
  using Inputs = expr::Inputs;

  Expression(Kind&& node_kind, DType node_dtype, SharedGrid node_grid, Inputs&& node_inputs);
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
  SharedGrid shared_grid;  // most nodes have that of an input
  const Grid& grid;
  Inputs inputs;
  std::uint64_t serial;    // rises with each node that is made, so it is above those of its inputs
  std::int64_t depth = 0;  // the nodes on the longest way down, without the last
  bool has_guards;         // here, or anywhere below
  bool has_deferred;       // the same, or below a guard
};

}  // namespace detail

using detail::Expression;

Expr make_expression(Expression::Kind kind, DType dtype, Grid grid, Expression::Inputs inputs = {});
// The same, with a grid that another node has.
Expr make_sibling(Expression::Kind&& kind, DType dtype, SharedGrid grid, Expression::Inputs&& inputs);

Expr constant(std::uint64_t bits, DType dtype, Grid grid = {});
// `input` seen through `map` from an array of this shape. Its chunks follow the input's.
Expr view(const Expr& input, const IndexMap& map, const Dims& shape);
Expr cast(const Expr& input, DType dtype);
// If a task would have to hold over `max_overlap` times its own chunk of the input, this is an exchange.
Expr rechunk(const Expr& input, Grid grid, double max_overlap = 4);
// The input in these chunks, which are stored even if its readers could compute them.
Expr stored_in(const Expr& input, Grid grid);
// The order in which a Reduce folds a chunk that has this shape along the reduced axes.
FoldOrder order_of_chunk(const Grid& input, std::uint64_t axes, const Dims& reduced_shape);

// `value`, unless the 0-d `violated` turns out true: then whatever uses it fails with Errc::invalid_argument.
Expr guarded(const Expr& value, Expr violated, std::string message);
inline Array guarded(const Array& value, const Array& violated, std::string message) {
  return array_of(guarded(expression_of(value), expression_of(violated), std::move(message)));
}
// Null unless `node` was made by guarded().
const expr::Guard* guard_of(const Expression& node);
std::vector<expr::Guard> guards_under(std::span<const Expr> roots);

}  // namespace shoal
