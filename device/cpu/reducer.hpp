#pragma once

#include "device/cpu/evaluator.hpp"
#include "device/cpu/walk.hpp"

namespace shoal::cpu {

// Runs a program that ends in a reduction, in the order that device/tiling.hpp lays down.
class Reducer {
 public:
  Reducer(const Program& program, std::int64_t capacity);

  // Each part of `mirror`, which may be null or `walk` itself, directly follows its image in `walk`.
  void run(const Walk& walk, const Walk* mirror);

 private:
  struct Block;

  // The accumulators of a result, where `first` are those of the first.
  std::byte* of_result(std::byte* first, std::size_t result) const { return first + result * bytes_per_result_; }
  void reset(std::byte* accumulators, std::int64_t count) const;
  // Folds `height` rows of `width` values into the first accumulators of as many rows, which are `pitch` apart.
  void fold(std::byte* to, std::int64_t pitch, const std::byte* values, std::int64_t values_pitch, std::int64_t height,
            std::int64_t width) const;
  void fold_tile(std::byte* to, std::int64_t pitch, const Walk& walk, const Tile& tile);
  // Folds each result's tile of accumulators by halves along the reduced axes, and stores what is left.
  void finish(std::byte* first, std::int64_t pitch, const Walk& walk, Tile left, std::int64_t segment) const;
  void reduce_run(const Walk& walk, std::int64_t kept, std::int64_t segment);
  void reduce_blocks(std::span<const Block> blocks);

  const Program& program_;
  std::int64_t item_bytes_;
  std::int64_t bytes_per_result_;
  std::uint64_t identity_;
  Loop combine_;
  Evaluator evaluator_;
  HostMemory accumulators_;
};

}  // namespace shoal::cpu
