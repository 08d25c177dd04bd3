// What Order::arguments holds.
#pragma once

#include "core/base/ids.hpp"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::tasks {

// A function's arguments are encoded one after the other, with the values of futures left out. `gaps` has the offset
// at which each of those belongs, in order. Throws past max_argument_bytes.
std::string pack_arguments(std::string encoded, std::span<const std::size_t> gaps);
// Replaces what `into` holds with the bytes before each gap, and those after the last. Throws if they are malformed.
void unpack_arguments(std::string_view packed, std::size_t gap_count, std::vector<std::string_view>& into);

// The arguments of a task that lends or keeps a chunk.
struct ChunkArguments {
  ChunkId chunk;
  std::string_view head;  // of the value: the one that a lent chunk gets, or the one that a kept value must have

  // Throws if they are malformed.
  static ChunkArguments unpack(std::string_view packed);
  std::string pack() const;
};

}  // namespace shoal::tasks
