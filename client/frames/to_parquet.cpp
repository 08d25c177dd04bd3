// The client makes and commits the folder. The workers write its files.
#include "array/api/blocks.hpp"
#include "array/frame/column_parts.hpp"
#include "client/frames/frame_call.hpp"
#include "core/ir/dtype_table.hpp"
#include "storage/tables/parquet_folder.hpp"
#include "storage/tables/parquet_write.hpp"

#include <shoal/frame_calls.hpp>

#include <fmt/ranges.h>

#include <algorithm>

namespace shoal {
namespace {

constexpr std::array compressions{"snappy", "zstd", "gzip", "lz4", "brotli", "none"};
constexpr std::int64_t usual_group_rows = 1 << 20;
// Encoding and writing a byte takes about as long as writing this many to memory.
constexpr std::int64_t cost_of_a_byte = 16;

void check(const ParquetOptions& options) {
  if (std::ranges::find(compressions, options.compression) == compressions.end()) {
    fail(Errc::invalid_argument, "to_parquet: the compression {:?} is none of {}", options.compression,
         fmt::join(compressions, ", "));
  }
  if (options.row_group_size.value_or(1) < 1)
    fail(Errc::invalid_argument, "to_parquet: row_group_size is {}, but must be at least 1", *options.row_group_size);
}

// One chunk, which borrows the dictionary's memory.
Expr in_one_chunk(const LazyDictionary& owner, const void* data, std::int64_t count, DType dtype) {
  HostMemory memory(std::make_shared<LazyDictionary>(owner), static_cast<std::byte*>(const_cast<void*>(data)));
  return make_expression(expr::Host{std::move(memory)}, dtype, {Cuts::whole(count)});
}

// The inputs of the tasks. Each task gets its own partition of a column, and the whole of a dictionary.
struct PartInputs {
  std::vector<Expr> arrays{};
  std::vector<bool> is_whole{};
  std::int64_t row_bytes = 0;

  void add_rows(const Expr& rows) {
    arrays.push_back(rows);
    is_whole.push_back(false);
    row_bytes += item_bytes(rows->dtype);
  }
  void add_dictionary(const LazyDictionary& lazy) {
    const auto& dictionary = lazy.get();
    arrays.push_back(in_one_chunk(lazy, dictionary.offsets().data(), std::ssize(dictionary.offsets()), DType::int64));
    arrays.push_back(in_one_chunk(lazy, dictionary.bytes().data(), std::ssize(dictionary.bytes()), DType::uint8));
    is_whole.resize(arrays.size(), true);
  }
};

void write_folder(FirstRuns& runs, const DataFrame& frame, const std::string& location, const ParquetOptions& options) {
  check(options);
  const auto columns = columns_of(frame);
  if (columns.empty()) fail(Errc::invalid_argument, "to_parquet: the frame has no columns");
  std::vector<WrittenColumn> written;
  for (const auto& [name, column] : columns) {
    const auto& parts = supported_parts_of(column);
    written.push_back({name, parts.type, parts.is_valid.has_value()});
  }
  const auto description = describe_columns(written);
  const auto partitions = partitions_of(frame);
  NewParquetFolder folder(location, options.store, options.overwrite, partitions.count());

  PartInputs inputs;
  for (const auto& [name, column] : columns) {
    const auto& parts = parts_of(column);
    inputs.add_rows(expression_of(parts.values));
    if (parts.is_valid) inputs.add_rows(expression_of(*parts.is_valid));
    if (parts.type.kind == ColumnKind::string) inputs.add_dictionary(parts.dictionary);
  }
  const auto group_rows = std::min(options.row_group_size.value_or(usual_group_rows), max_elements);
  const auto task_for = [=, is_whole = inputs.is_whole, row_bytes = inputs.row_bytes](std::int64_t part, const Box&) {
    const auto rows = partitions.length(part);
    expr::BlockTask task{.arguments = {part, partitions.count(), rows, group_rows},
                         .cost = cost_of_a_byte * rows * row_bytes};
    for (std::size_t input = 0; input < is_whole.size(); ++input)
      task.inputs.push_back({input, is_whole[input] ? 0 : part});
    return task;
  };
  Routine routine{"to_parquet", inputs.arrays[0]->dtype, folder.texts()};
  routine.texts.insert(routine.texts.end(), {options.compression, description});
  // An empty chunk for each file.
  const Grid receipts{Cuts(Dims(partitions.count() + 1))};
  runs.run({blocks(routine, DType::uint8, receipts, inputs.arrays, ReplayKey("to_parquet", inputs.is_whole, group_rows),
                   task_for)},
           {});
  folder.commit();
}

}  // namespace

detail::FrameCalls::Work<void> detail::FrameCalls::to_parquet_work(const DataFrame& frame,
                                                                   const std::filesystem::path& location,
                                                                   const ParquetOptions& options) {
  return [=](FrameCall& call) { write_folder(call.runs, frame, location.string(), options); };
}

}  // namespace shoal
