// What NetCDF-4, whose variables are HDF5's datasets, shares with HDF5.
#pragma once

#include "storage/base/source.hpp"
#include "storage/hdf5/hdf5_dataset.hpp"

namespace shoal {

class StampedFile;

// The bytes of one element.
using Hdf5Item = std::array<std::int64_t, 2>;

// The source that open_hdf5_reader reads. Where `shape` is longer than the dataset, its elements are `beyond`. Throws
// the dataset's problem, if it has one. Needs an Hdf5Lock.
StoredSource dataset_source(const StampedFile& file, const std::string& name, const Hdf5Dataset& dataset,
                            const Dims& shape, const Hdf5Item& beyond = {});

}  // namespace shoal
