// The usual filters of HDF5's chunks, undone without libhdf5 and its lock, so that threads decode side by side.
#pragma once

#include "core/ir/piece.hpp"

#include <string>
#include <vector>

namespace shoal {

struct Hdf5Filter {
  int id = 0;
  std::string name_in_file{};
  unsigned first_parameter = 0;

  std::string name() const;
};

// Filters are listed in the order in which they are applied when writing.
bool can_undo(std::span<const Hdf5Filter> filters);

// `skipped` has a bit for each filter that was not applied to this chunk. `values` has the size of a whole chunk.
// Damage is Errc::io, with the cause.
void undo_filters(std::span<const Hdf5Filter> filters, std::uint32_t skipped, std::span<const std::byte> stored,
                  Bytes values);

}  // namespace shoal
