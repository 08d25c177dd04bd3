// The grids alone decide among three ways, since sums round differently in each:
//
// - A table of few chunks is made for each chunk of the values, and a tree combines those.
// - Few chunks of values are each read by every chunk of the table.
// - Otherwise the rows are sorted by their keys, and each chunk of the table reads the chunks that have its keys.
#include "array/order/by_key.hpp"

#include "array/api/blocks.hpp"
#include "array/api/broadcast.hpp"
#include "array/api/gather.hpp"
#include "array/api/lines.hpp"
#include "array/api/reduction_tree.hpp"
#include "array/lower/deferred.hpp"
#include "array/order/keys.hpp"
#include "array/order/sample_sort.hpp"
#include "array/order/take.hpp"

#include <shoal/creation.hpp>
#include <shoal/dtype_info.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/indexing.hpp>
#include <shoal/reductions.hpp>
#include <shoal/sorting.hpp>

#include <algorithm>

namespace shoal {
namespace {

constexpr std::int64_t few_chunks = 8;

DType table_dtype(KeyOp op, DType values) { return op == KeyOp::count ? DType::int64 : info(values).accumulator; }

// The tasks for values of two axes, and keys that are cut like their rows.
class KeyedTasks {
 public:
  KeyedTasks(KeyOp op, const Expression& values, DType keys, const Cuts& table)
      : op_(op),
        dtype_(values.dtype),
        key_bytes_(item_bytes(keys)),
        rows_(values.grid[0]),
        grid_{table, values.grid[1]} {}

  // A table for each chunk of rows, along a new first axis.
  Expr partial_tables(const Expr& values, const Expr& keys) const {
    const auto task_for = [*this](std::int64_t chunk, const Box&) {
      return task(chunk / chunk_count(grid_), chunk % chunk_count(grid_));
    };
    return table_of({Cuts::regular(rows_.count(), 1), grid_[0], grid_[1]}, {values, keys}, ReplayKey("tables", op_),
                    task_for);
  }

  // Each chunk of the table goes through its chunks of rows in turn.
  Expr accumulated(const Expr& values, const Expr& keys, const Sources& sources) const {
    const auto shared = std::make_shared<const Sources>(sources);
    std::int64_t rounds = 0;
    for (const auto& [first, end] : sources) rounds = std::max(rounds, end - first);
    std::vector inputs{values, keys};
    for (std::int64_t round = 0; round < rounds; ++round) {
      const auto task_for = [*this, shared, round](std::int64_t chunk, const Box&) {
        const auto [first, end] = (*shared)[chunk / grid_[1].count()];
        if (first + round >= end) return expr::BlockTask{.inputs = {{2, chunk}}, .is_its_input = true};
        auto next = task(first + round, chunk);
        if (round > 0) next.inputs.push_back({2, chunk});
        return next;
      };
      inputs = {values, keys,
                table_of(grid_, inputs, ReplayKey("round", op_, round == 0 ? sources : Sources()), task_for)};
    }
    return inputs[2];
  }

  const Grid& grid() const { return grid_; }

 private:
  Expr table_of(Grid grid, const std::vector<Expr>& inputs, ReplayKey key, expr::Blocks::TaskFor task_for) const {
    return blocks(Routine{"by_key", dtype_}, table_dtype(op_, dtype_), std::move(grid), inputs, std::move(key),
                  std::move(task_for));
  }

  expr::BlockTask task(std::int64_t source, std::int64_t chunk) const {
    const auto box = chunk_box(grid_, chunk);
    const auto rows = rows_.length(source);
    return {.inputs = {{0, source * grid_[1].count() + chunk % grid_[1].count()}, {1, source}},
            .arguments = {static_cast<std::int64_t>(op_), rows, box.shape[1], box.start[0], box.shape[0],
                          grid_[0].length(), key_bytes_},
            .cost = (rows + box.shape[0]) * box.shape[1] * item_bytes(DType::int64),
            .extra_output_bytes = {1}};
  }

  KeyOp op_;
  DType dtype_;
  std::int64_t key_bytes_;
  Cuts rows_;
  Grid grid_;  // of the table
};

struct SortedKeys {
  Expr keys, order;
  Sources sources;  // of each chunk of the table
};

SortedKeys sort_for(FirstRuns& runs, const Cuts& table, const Expr& keys) {
  const auto& rows = keys->grid[0];
  const auto [sorted, order] = sort_across_chunks(runs, keys, true);
  const auto edges = from_array(table.bounds(), {table.count() + 1}, {.chunks = -1});
  const auto [kept, ranks] = runs.run({rechunk(sorted, {rows}), rechunk(order, {rows})},
                                      {expression_of(searchsorted(array_of(sorted), edges))});
  const auto rank = [&](std::int64_t edge) {
    return ranks.empty() ? rows.length() / table.count() * edge : ranks[0].values<std::int64_t>()[edge];
  };
  Sources sources;
  for (std::int64_t chunk = 0; chunk < table.count(); ++chunk) {
    // A chunk without keys reads one that has none of its keys, and so is filled.
    const auto first = std::min(rank(chunk), rows.length() - 1);
    sources.push_back(chunks_between(rows, first, std::max(rank(chunk + 1), first + 1)));
  }
  return {kept[0], kept[1], std::move(sources)};
}

Expr accumulated_after_sorting(FirstRuns& runs, const KeyedTasks& tasks, const Expr& values, const Expr& keys) {
  const auto& table = tasks.grid()[0];
  const auto sorted = runs.shared(keys, ReplayKey("by key", table), [&] { return sort_for(runs, table, keys); });
  const auto in_order = take_checked(array_of(values), array_of(sorted->order), 0);
  return tasks.accumulated(rechunk(expression_of(in_order), values->grid), sorted->keys, sorted->sources);
}

Array by_key(const char* function, KeyOp op, const Array& values, const Array& keys, std::int64_t length) {
  if (keys.ndim() != 1 || is_inexact(keys.dtype()) || values.ndim() == 0 || values.shape()[0] != keys.size()) {
    fail(Errc::invalid_argument, "{}: shape {} needs an integer key for each row, not {} of shape {}", function,
         to_string(values.shape()), to_string(keys.dtype()), to_string(keys.shape()));
  }
  if (length < 0) fail(Errc::invalid_argument, "{}: the length {} is negative", function, length);
  const auto dtype = values.dtype();
  if (is_complex(dtype) && op != KeyOp::sum)
    fail(Errc::invalid_argument, "{} is not defined for {}", function, to_string(dtype));
  if (is_complex(dtype))
    return make_complex(by_key(function, op, real(values), keys, length),
                        by_key(function, op, imag(values), keys, length));

  const auto& grid = expression_of(values)->grid;
  const auto small = small_chunk_elements / largest_chunk(std::span(grid).subspan(1));
  const auto table = Cuts::regular(length, std::max(grown_length(grid, 0, length), small));
  const auto combined = [&](const Array& wide) { return combined_by_key(function, op, wide, keys, table); };
  if (is_float(dtype)) return combined(values.astype(widened(dtype))).astype(dtype);
  if (op == KeyOp::sum) return combined(values.astype(DType::int64)).astype(info(dtype).accumulator);
  if (item_bytes(dtype) == 8) return values_of_keys(combined(keys_of(values)), dtype);
  const auto limits = is_integer(dtype) ? iinfo(dtype) : IntegerInfo{1, 1, 0, dtype};
  return clip(combined(values.astype(DType::int64)), limits.min, limits.max).astype(dtype);
}

}  // namespace

Array combined_by_key(const char* function, KeyOp op, const Array& values, const Array& keys, const Cuts& table) {
  auto shape = expression_of(values)->shape();
  shape[0] = table.length();
  const auto columns = product({shape.begin() + 1, shape.end()});
  const auto message = fmt::format("{}: a key is negative, or not below the length {}", function, table.length());
  const auto wide_keys = keys.astype(keys.dtype() == DType::int32 ? DType::int32 : DType::int64);
  const auto has_invalid_key = (wide_keys < 0 || wide_keys >= table.length()).any();
  if (product(checked_dims(shape)) == 0 || keys.size() == 0) {
    const auto identity =
        is_float(values.dtype()) ? Scalar(identity_of<double>(op)) : Scalar(identity_of<std::int64_t>(op));
    const auto grid = with_cuts(expression_of(values)->grid, 0, table);
    return guarded(array_of(filled(identity, table_dtype(op, values.dtype()), grid)), has_invalid_key, message);
  }

  const auto matrix = expression_of(values.reshape({keys.size(), columns}));
  const auto rows = rechunk(matrix, with_at_most(matrix->grid, max_keyed_rows));
  const auto row_keys = rechunk(expression_of(wide_keys), {rows->grid[0]});
  const auto count = rows->grid[0].count();
  const KeyedTasks tasks(op, *rows, wide_keys.dtype(), table);
  if (table.count() <= few_chunks) {
    const auto tables = tasks.partial_tables(rows, row_keys);
    const auto flags = extra_output(tables, 1, DType::boolean, {Cuts::regular(chunk_count(tables->grid), 1)});
    const auto fold = op == KeyOp::min ? Op::minimum : op == KeyOp::max ? Op::maximum : Op::add;
    return guarded(array_of(fold_partials(tables, fold, largest_chunk(rows->grid))), array_of(flags).any(), message)
        .reshape(shape);
  }
  const auto build = [tasks](const expr::Inputs& inputs, FirstRuns& runs) {
    return accumulated_after_sorting(runs, tasks, inputs[0], inputs[1]);
  };
  const auto result = count <= few_chunks
                          ? tasks.accumulated(rows, row_keys, Sources(table.count(), {0, count}))
                          : deferred(table_dtype(op, values.dtype()), tasks.grid(), {rows, row_keys}, build);
  return guarded(array_of(result), has_invalid_key, message).reshape(shape);
}

Array sum_by_key(const Array& values, const Array& keys, Integer length) {
  return by_key("sum_by_key", KeyOp::sum, values, keys, length.value());
}
Array min_by_key(const Array& values, const Array& keys, Integer length) {
  return by_key("min_by_key", KeyOp::min, values, keys, length.value());
}
Array max_by_key(const Array& values, const Array& keys, Integer length) {
  return by_key("max_by_key", KeyOp::max, values, keys, length.value());
}

Array bincount(const Array& a, Integer length, const BincountOptions& options) {
  if (!options.weights) return bincount(a, length);
  if (options.weights->shape() != a.shape()) {
    fail(Errc::invalid_argument, "bincount: the weights have shape {}, and the array {}",
         to_string(options.weights->shape()), to_string(a.shape()));
  }
  return by_key("bincount", KeyOp::sum, options.weights->astype(in_double(options.weights->dtype())), a,
                length.value());
}

}  // namespace shoal
