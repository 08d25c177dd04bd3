#include "client/frames/stored_table.hpp"

#include "array/api/blocks.hpp"
#include "array/api/gather.hpp"
#include "array/lower/deferred.hpp"
#include "core/ir/dtype_table.hpp"
#include "core/os/system.hpp"
#include "storage/tables/parallel_reads.hpp"

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

// Reading and decoding a byte takes about as long as writing this many.
constexpr std::int64_t cost_of_a_byte = 8;

struct OpenTable : StoredTable {
  Grid grid{};
  std::uint64_t id = random_word();  // for replay keys
};
using Table = std::shared_ptr<const OpenTable>;

// The dictionary of a column, and the way to its codes from those that the tasks give.
struct StringsOfColumn {
  LazyDictionary dictionary{};
  // There once the dictionary is. A chunk for each partition, with -1 and then the code of each of its local codes.
  std::shared_ptr<Expr> translation{};
};

Cuts cuts_of(const Dims& lengths) {
  Dims bounds(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), bounds.begin() + 1);
  return Cuts(std::move(bounds));
}

// Merges pairs, and then pairs of those, which takes linear time at each level and leaves work for every thread.
Dictionary merged_in_pairs(std::vector<const Dictionary*> parts) {
  std::vector<Dictionary> level;
  while (parts.size() > 2) {
    std::vector<Dictionary> next(ceil_div(std::ssize(parts), 2));
    read_in_parallel(std::ssize(next), [&](std::int64_t pair) {
      const auto rest = std::span(parts).subspan(2 * pair);
      next[pair] = rest.size() == 1 ? *rest[0] : Dictionary::merged(rest.first(2));
    });
    level = std::move(next);
    parts.clear();
    for (const auto& part : level) parts.push_back(&part);
  }
  return Dictionary::merged(parts);
}

Dictionary read_dictionary(const StoredTable& table, std::size_t column, Expr& translation) {
  const auto count = std::ssize(table.partition_rows);
  std::vector<LocalStrings> locals(count);
  read_in_parallel(count, [&](std::int64_t partition) {
    if (table.partition_rows[partition] > 0) locals[partition] = table.strings(partition, column);
  });
  std::vector<const Dictionary*> parts;
  Dims lengths;
  for (const auto& [sorted, places] : locals) {
    parts.push_back(&sorted);
    lengths.push_back(1 + (places.empty() ? sorted.size() : std::ssize(places)));
  }
  auto dictionary = merged_in_pairs(std::move(parts));

  const auto cuts = cuts_of(lengths);
  auto memory = allocate_host(cuts.length() * item_bytes(DType::int32));
  read_in_parallel(count, [&](std::int64_t partition) {
    const auto& [sorted, places] = locals[partition];
    const auto codes = sorted.codes_in(dictionary);
    auto* to = reinterpret_cast<std::int32_t*>(memory.get()) + cuts.start(partition);
    *to++ = -1;
    if (places.empty()) std::ranges::copy(codes, to);
    for (const auto place : places) *to++ = codes[place];
  });
  translation = make_expression(expr::Host{std::move(memory)}, DType::int32, {cuts});
  return dictionary;
}

StringsOfColumn lazy_strings(const Table& table, std::size_t column) {
  const auto translation = std::make_shared<Expr>();
  return {LazyDictionary([=] { return read_dictionary(*table, column, *translation); }), translation};
}

Expr translated(const Expr& local_codes, const StringsOfColumn& strings) {
  strings.dictionary.get();
  Sources own_tables;
  for (std::int64_t chunk = 0; chunk < local_codes->grid[0].count(); ++chunk) own_tables.push_back({chunk, chunk + 1});
  return gather_within(*strings.translation, 0, local_codes, own_tables);
}

std::vector<DType> output_dtypes(const StoredTable& table, std::span<const std::size_t> columns) {
  std::vector<DType> dtypes;
  for (const auto column : columns) {
    dtypes.push_back(table.columns[column].type.dtype);
    if (table.columns[column].has_validity) dtypes.push_back(DType::boolean);
  }
  return dtypes;
}

// The outputs of the tasks that decode these columns together.
std::vector<Expr> decoded(const Table& table, const std::vector<std::size_t>& columns) {
  const auto dtypes = output_dtypes(*table, columns);
  const auto task_for = [table, columns, dtypes](std::int64_t partition, const Box& box) {
    const auto rows = box.shape[0];
    expr::BlockTask task{.arguments = {rows, std::ssize(columns)}};
    for (const auto column : columns) {
      const auto& stored = table->columns[column];
      task.arguments.insert(task.arguments.end(), {static_cast<std::int64_t>(stored.type.dtype),
                                                   stored.type.kind == ColumnKind::string, stored.has_validity});
    }
    if (rows > 0) std::ranges::copy(table->arguments(partition, columns), std::back_inserter(task.arguments));
    for (const auto dtype : dtypes) task.cost += cost_of_a_byte * rows * item_bytes(dtype);
    for (const auto dtype : std::span(dtypes).subspan(1)) task.extra_output_bytes.push_back(rows * item_bytes(dtype));
    return task;
  };
  std::vector outputs{
      blocks(table->routine, dtypes[0], table->grid, {}, ReplayKey("stored table", table->id, columns), task_for)};
  for (std::uint32_t output = 1; output < dtypes.size(); ++output)
    outputs.push_back(extra_output(outputs[0], output, dtypes[output], table->grid));
  return outputs;
}

// The values and the validity of each of the columns in turn. One task decodes those that a call needs.
std::vector<Expr> decoded_on_demand(const Table& table, const std::vector<std::size_t>& columns,
                                    const std::vector<StringsOfColumn>& strings) {
  const auto build = [=](const expr::Inputs&, FirstRuns&, const expr::Deferred::Wanted& wanted) {
    std::vector<std::size_t> needed;
    std::vector<std::size_t> results_of_outputs;
    std::vector<std::pair<std::size_t, const StringsOfColumn*>> wanted_strings;
    for (std::size_t index = 0, result = 0; index < columns.size(); ++index) {
      const auto first = result;
      result += table->columns[columns[index]].has_validity ? 2 : 1;
      if (!wanted[first] && !wanted[result - 1]) continue;
      needed.push_back(columns[index]);
      for (auto each = first; each < result; ++each) results_of_outputs.push_back(each);
      if (!strings[index].translation) continue;
      wanted_strings.emplace_back(first, &strings[index]);
      if (table->expect_strings) table->expect_strings(columns[index]);
    }
    std::vector<Expr> results(wanted.size());
    for (std::size_t output = 0; auto& array : decoded(table, needed))
      results[results_of_outputs[output++]] = std::move(array);
    for (const auto& [result, own] : wanted_strings) results[result] = translated(results[result], *own);
    return results;
  };
  const auto dtypes = output_dtypes(*table, columns);
  return deferred(dtypes, std::vector(dtypes.size(), table->grid), {}, build);
}

void add_together(NamedColumns& frame, const Table& table, const std::vector<std::size_t>& columns) {
  std::vector<StringsOfColumn> strings;
  for (const auto column : columns) {
    const bool has_strings = table->columns[column].type.kind == ColumnKind::string;
    strings.push_back(has_strings ? lazy_strings(table, column) : StringsOfColumn());
  }
  const bool has_no_choice = columns.size() == 1 && !strings[0].translation;
  const auto arrays = has_no_choice ? decoded(table, columns) : decoded_on_demand(table, columns, strings);
  auto array = arrays.begin();
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const auto& stored = table->columns[columns[index]];
    ColumnParts parts{.type = stored.type, .values = array_of(*array++), .dictionary = strings[index].dictionary};
    if (stored.has_validity) parts.is_valid = array_of(*array++);
    frame[columns[index]].second = column_of(std::move(parts));
  }
}

}  // namespace

NamedColumns lazy_columns(StoredTable stored) {
  const auto partitions = cuts_of(stored.partition_rows);
  const auto table = std::make_shared<const OpenTable>(OpenTable{std::move(stored), {partitions}});
  NamedColumns frame(table->columns.size());
  std::vector<std::size_t> together;
  for (std::size_t column = 0; column < frame.size(); ++column) {
    const auto& [name, type, has_validity, problem] = table->columns[column];
    frame[column].first = name;
    if (type.kind == ColumnKind::unsupported) {
      frame[column].second = unsupported_column(partitions, problem);
    } else if (table->is_columnar) {
      add_together(frame, table, {column});
    } else {
      together.push_back(column);
    }
  }
  if (!together.empty()) add_together(frame, table, together);
  return frame;
}

}  // namespace shoal
