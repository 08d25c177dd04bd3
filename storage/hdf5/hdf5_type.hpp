#pragma once

#include "storage/hdf5/hdf5_library.hpp"

#include <shoal/dtype.hpp>

#include <optional>

namespace shoal {

struct Hdf5Type {
  std::optional<DType> dtype{};  // as h5py reads it, if shoal has that
  std::string name{};            // NumPy's, or else that of HDF5's class
  bool big_endian = false;
  // An integer that does not use all its bits, which libhdf5 must convert.
  bool is_padded = false;
};

// Needs an Hdf5Lock.
Hdf5Type describe_hdf5_type(hid_t type);

}  // namespace shoal
