#include "array/order/hash_steps.hpp"

#include "array/api/blocks.hpp"
#include "routines/hash/hash.hpp"

#include <shoal/elementwise.hpp>

namespace shoal {
namespace {

// Entering or finding a key takes as long as writing so many bytes.
constexpr std::int64_t cost_of_a_key = 64;

}  // namespace

HashTables hash_tables(const Expr& keys, const Expr& payloads, const Sources& spans, bool are_reversed) {
  const auto& cuts = keys->grid[0];
  Dims bounds{0};
  for (const auto [first, end] : spans)
    bounds.push_back(bounds.back() + hash_table_words(cuts.start(end) - cuts.start(first)));
  std::vector inputs{keys};
  if (payloads) inputs.push_back(payloads);
  const auto task_for = [=, arrays = inputs.size()](std::int64_t table, const Box&) {
    const auto [first, end] = spans[table];
    const auto payload =
        are_reversed ? std::max<std::int64_t>(cuts.length() - 1 - cuts.start(first), 0) : cuts.start(first);
    expr::BlockTask task{.arguments = {arrays > 1 ? 1 : 0, payload, are_reversed ? 1 : 0},
                         .cost = (cuts.start(end) - cuts.start(first)) * cost_of_a_key,
                         .extra_output_bytes = {1}};
    for (std::size_t array = 0; array < arrays; ++array) {
      for (auto chunk = first; chunk < end; ++chunk) task.inputs.push_back({array, chunk});
    }
    return task;
  };
  const auto tables = blocks(Routine{"hash_build", keys->dtype}, DType::int64, {Cuts(std::move(bounds))}, inputs,
                             ReplayKey("hash_build", spans, are_reversed), task_for);
  return {tables, extra_output(tables, 1, DType::boolean, {Cuts::regular(std::ssize(spans), 1)})};
}

Expr found_in(const Expr& tables, const Expr& keys, const Dims& table_of_chunks) {
  const auto task_for = [table_of_chunks](std::int64_t chunk, const Box& box) {
    return expr::BlockTask{{{0, table_of_chunks[chunk]}, {1, chunk}}, {}, box.shape[0] * cost_of_a_key};
  };
  return blocks(Routine{"hash_find", keys->dtype}, DType::int64, keys->grid, {tables, keys},
                ReplayKey("hash_find", table_of_chunks), task_for);
}

Expr equal_rows_in_chunks(const Expr& keys, bool wants_last) {
  Sources spans;
  Dims own;
  for (std::int64_t chunk = 0; chunk < keys->grid[0].count(); ++chunk) {
    spans.push_back({chunk, chunk + 1});
    own.push_back(chunk);
  }
  const auto found = array_of(found_in(hash_tables(keys, nullptr, spans, wants_last).tables, keys, own));
  return rechunk(expression_of(wants_last ? found.size() - 1 - found : found), keys->grid);
}

}  // namespace shoal
