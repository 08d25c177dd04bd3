#pragma once

#include <shoal/array.hpp>
#include <shoal/function.hpp>
#include <shoal/named_only.hpp>

#include <variant>

namespace shoal {

/// What a halo holds past the edge of the array `a b c`, as in `dask.array.map_overlap`.
enum class Boundary {
  zero,      ///< `0 0 | a b c | 0 0`
  nearest,   ///< `a a | a b c | c c`
  reflect,   ///< `b a | a b c | c b`, which NumPy calls symmetric
  periodic,  ///< `b c | a b c | a b`
};

/// One value for every axis, or a list with one for each.
template <class T>
class PerAxis {
 public:
  PerAxis(T every_axis) : values_(every_axis) {}
  PerAxis(std::initializer_list<T> each_axis) : values_(std::vector<T>(each_axis)) {}
  PerAxis(std::vector<T> each_axis) : values_(std::move(each_axis)) {}
  PerAxis(std::floating_point auto) = delete;

 private:
  friend struct detail::Access;

  std::variant<T, std::vector<T>> values_;
};

/// What is not set is like the first input.
struct BlockOutput {
  SHOAL_NAMED_ONLY;
  std::optional<DType> dtype{};
  /// Of the chunk that each call makes; -1 is the length of the first input's chunk. Extra axes come first, as in
  /// Dask. With fewer, the input's last axes are dropped, and must each be one chunk.
  std::optional<Shape> chunk_shape{};
  /// In its place, every chunk's length along each axis. They pair with the first input's chunks in row-major order.
  std::optional<std::vector<Shape>> chunks{};
};

struct BlockOptions {
  SHOAL_NAMED_ONLY;
  /// The halo: an input's block reaches this far past its chunk on each side. It may be wider than a chunk.
  PerAxis<std::int64_t> depth = 0;
  PerAxis<Boundary> boundary = Boundary::reflect;
  std::vector<BlockOutput> outputs{};  ///< By default, one.
};

namespace detail {

struct BlockFunction {
  FunctionAddress address;
  std::vector<std::string> arguments;
};

template <class... P, class... A>
BlockFunction bind_block_function(void (*function)(BlockContext&, P...), const A&... arguments) {
  static_assert(sizeof...(P) == sizeof...(A),
                "map_blocks needs one argument, after the options, for each of the function's parameters after the "
                "BlockContext");
  if constexpr (sizeof...(P) == sizeof...(A)) {
    return {address_of(function), {encode_argument<P>(arguments)...}};
  } else {
    return {};
  }
}

std::vector<Array> map_blocks_n(BlockFunction function, const std::vector<Array>& inputs, const BlockOptions& options);
Array map_blocks(BlockFunction function, const std::vector<Array>& inputs, const BlockOptions& options);

}  // namespace detail

/// An array whose chunks `function` makes, with one call for each chunk of the first input, unless that call's outputs
/// are empty. With a depth, this is Dask's `map_overlap`, but the output has no halo to trim.
///
/// Other inputs of the first one's shape are cut like it, and get halos too. One of another shape gets none, and is
/// paired by chunks: counting from the last axis, it has as many as the first input, or one that every call shares.
template <class... P, class... A>
Array map_blocks(void (*function)(BlockContext&, P...), const std::vector<Array>& inputs,
                 const BlockOptions& options = {}, const A&... arguments) {
  return detail::map_blocks(detail::bind_block_function(function, arguments...), inputs, options);
}

/// The same with an array for each of `options.outputs`. Compute them together to call the function once a chunk.
template <class... P, class... A>
[[nodiscard]] std::vector<Array> map_blocks_n(void (*function)(BlockContext&, P...), const std::vector<Array>& inputs,
                                              const BlockOptions& options, const A&... arguments) {
  return detail::map_blocks_n(detail::bind_block_function(function, arguments...), inputs, options);
}

}  // namespace shoal
