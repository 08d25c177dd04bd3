#include "array/api/blocks.hpp"
#include "array/api/halo.hpp"
#include "core/ir/dtype_table.hpp"
#include "functions/registry.hpp"

#include <algorithm>

namespace shoal {
namespace {

template <class T>
std::vector<T> for_each_axis(const char* option, const PerAxis<T>& given, const Dims& shape) {
  const auto& value = detail::Access::values_of(given);
  if (const auto* every = std::get_if<T>(&value)) return std::vector(shape.size(), *every);
  const auto& each = std::get<std::vector<T>>(value);
  if (each.size() != shape.size()) {
    fail(Errc::invalid_argument, "map_blocks: {} is given for {} axes, but shape {} has {}", option, each.size(),
         to_string(shape), shape.size());
  }
  return each;
}

// It has as many chunks as the input, in the same row-major order.
Grid output_grid(const Grid& input, const Shape& chunk_shape) {
  const auto refuse = [&](const char* why) {
    fail(Errc::invalid_argument, "map_blocks: chunk_shape {} does not suit an input of shape {} in {} chunks: {}",
         to_string(chunk_shape), to_string(shape_of(input)), to_string(chunk_counts(input)), why);
  };
  const auto new_axes = std::max(chunk_shape.size(), input.size()) - input.size();
  Grid grid;
  for (const auto length : chunk_shape) {
    const auto* along = grid.size() < new_axes ? nullptr : &input[grid.size() - new_axes];
    if (length == -1 && along != nullptr) {
      grid.push_back(*along);
      continue;
    }
    Dims bounds(along != nullptr ? along->count() + 1 : 2);
    if (length < 0) refuse("a length is negative, and only an axis of the input may have -1");
    if (length > max_elements / std::ssize(bounds)) refuse("the result is too large");
    for (std::int64_t i = 0; i < std::ssize(bounds); ++i) bounds[i] = i * length;
    grid.emplace_back(std::move(bounds));
  }
  if (chunk_count(grid) != chunk_count(input)) refuse("it drops an axis that has several chunks");
  checked_dims(shape_of(grid));
  return grid;
}

Grid output_grid(const Grid& input, const BlockOutput& output) {
  if (!output.chunks) return output.chunk_shape ? output_grid(input, *output.chunk_shape) : input;
  Dims shape;
  for (const auto& lengths : *output.chunks) {
    auto& total = shape.emplace_back(0);
    for (const auto length : lengths) total = checked_dims({total + checked_dims({length})[0]})[0];
  }
  auto grid = make_grid(checked_dims(shape), *output.chunks);
  if (output.chunk_shape || chunk_count(grid) != chunk_count(input)) {
    fail(Errc::invalid_argument,
         "map_blocks: an output's chunks must be as many as the first input's {}, and come without a chunk_shape",
         chunk_count(input));
  }
  return grid;
}

void require_pairing(const Grid& first, const Grid& other, std::size_t position) {
  const auto pairs = [](const Cuts& mine, const Cuts& theirs) {
    return mine.count() == 1 || mine.count() == theirs.count();
  };
  const auto unpaired = std::mismatch(other.rbegin(), other.rend(), first.rbegin(), first.rend(), pairs).first;
  if (std::any_of(unpaired, other.rend(), [](const Cuts& cuts) { return cuts.count() > 1; })) {
    fail(Errc::invalid_argument,
         "map_blocks: input {} has shape {} in {} chunks, and the first has {} in {}; give it the same shape, or along "
         "each axis the same number of chunks, or one",
         position, to_string(shape_of(other)), to_string(chunk_counts(other)), to_string(shape_of(first)),
         to_string(chunk_counts(first)));
  }
  for (auto a = first.rbegin(), b = other.rbegin(); a != first.rend() && b != other.rend(); ++a, ++b) {
    if (b->count() == 1 || a->start(a->count()) != b->start(b->count()) || *a == *b) continue;
    fail(Errc::invalid_argument,
         "map_blocks: input {} and the first have an axis of {}, cut in different places; rechunk one", position,
         a->start(a->count()));
  }
}

// The chunk of `other` that goes with a chunk of `first`.
std::int64_t paired_chunk(const Grid& first, const Grid& other, std::int64_t chunk) {
  std::int64_t paired = 0;
  std::int64_t stride = 1;
  for (auto a = first.rbegin(), b = other.rbegin(); a != first.rend() && b != other.rend(); ++a, ++b) {
    paired += chunk % a->count() % b->count() * stride;
    stride *= b->count();
    chunk /= a->count();
  }
  return paired;
}

// The blocks of each call.
struct CallBlocks {
  struct Side {
    Grid grid;
    DType dtype;
    Dims depth{};  // empty for no halo
  };
  std::vector<Side> inputs{};
  std::vector<Side> outputs{};

  ReplayKey key() const {
    ReplayKey key("map_blocks", inputs.size());
    for (const auto* sides : {&inputs, &outputs}) {
      for (const auto& [grid, dtype, depth] : *sides) key.put(grid, dtype, depth);
    }
    return key;
  }

  expr::BlockTask call(std::int64_t chunk, const Box& /*box*/) const {
    expr::BlockTask task;
    for (const auto& [grid, dtype, depth] : inputs) {
      const auto paired = paired_chunk(inputs[0].grid, grid, chunk);
      auto box = chunk_box(grid, paired);
      for (std::size_t axis = 0; axis < depth.size(); ++axis) {
        box.start[axis] -= depth[axis];
        box.shape[axis] += 2 * depth[axis];
      }
      task.cost = std::max(task.cost, product(box.shape) * item_bytes(dtype));
      task.inputs.push_back({task.inputs.size(), paired});
      append_box(task.arguments, box);
    }
    std::int64_t written_bytes = 0;
    for (const auto& output : outputs) {
      const auto box = chunk_box(output.grid, chunk);
      const auto size_bytes = product(box.shape) * item_bytes(output.dtype);
      if (&output != outputs.data()) task.extra_output_bytes.push_back(size_bytes);
      written_bytes = std::min(written_bytes + size_bytes, max_elements);
      append_box(task.arguments, box);
    }
    task.cost = std::max(task.cost, written_bytes);
    return task;
  }
};

}  // namespace

std::vector<Array> detail::map_blocks_n(BlockFunction function, const std::vector<Array>& inputs,
                                        const BlockOptions& options) {
  BlockCall call{describe_function(function.address), std::move(function.arguments)};
  if (inputs.empty()) fail(Errc::invalid_argument, "map_blocks needs an input, whose chunks say what to call it on");
  const auto& first = *expression_of(inputs[0]);
  const auto reaches = for_each_axis("depth", options.depth, first.shape());
  const Dims depth(reaches.begin(), reaches.end());
  const auto boundaries = for_each_axis("boundary", options.boundary, first.shape());
  if (std::ranges::any_of(depth, [](auto reach) { return reach < 0; })) {
    fail(Errc::invalid_argument, "map_blocks: depth {} is negative", to_string(depth));
  }

  const auto layout = std::make_shared<CallBlocks>();
  std::vector<Expr> sources;
  for (const auto& array : inputs) {
    const auto& input = expression_of(array);
    call.inputs.push_back(input->dtype);
    if (input->shape() == first.shape()) {
      layout->inputs.push_back({first.grid, input->dtype, depth});
      sources.push_back(with_halos(rechunk(input, first.grid), depth, boundaries));
    } else {
      require_pairing(first.grid, input->grid, sources.size());
      layout->inputs.push_back({input->grid, input->dtype});
      sources.push_back(input);
    }
  }
  for (const auto& output : options.outputs.empty() ? std::vector<BlockOutput>(1) : options.outputs) {
    call.outputs.push_back(output.dtype.value_or(first.dtype));
    layout->outputs.push_back({output_grid(first.grid, output), call.outputs.back()});
  }
  const auto& output = layout->outputs[0];
  call.array_shape = shape_of(output.grid);
  const auto calls =
      blocks(call, output.dtype, output.grid, sources, layout->key(), std::bind_front(&CallBlocks::call, layout));
  std::vector arrays{array_of(calls)};
  for (std::uint32_t extra = 1; extra < layout->outputs.size(); ++extra) {
    arrays.push_back(array_of(extra_output(calls, extra, layout->outputs[extra].dtype, layout->outputs[extra].grid)));
  }
  return arrays;
}

Array detail::map_blocks(BlockFunction function, const std::vector<Array>& inputs, const BlockOptions& options) {
  if (options.outputs.size() > 1) {
    fail(Errc::invalid_argument, "map_blocks has one output, not {}; use map_blocks_n", options.outputs.size());
  }
  return map_blocks_n(std::move(function), inputs, options)[0];
}

}  // namespace shoal
