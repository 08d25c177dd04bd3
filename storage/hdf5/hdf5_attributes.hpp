// These need an Hdf5Lock.
#pragma once

#include "storage/base/file_attributes.hpp"
#include "storage/hdf5/hdf5_library.hpp"

#include <map>
#include <optional>

namespace shoal {

// Nothing if it is absent or too large, or holds neither real numbers nor text.
std::optional<FileAttribute> hdf5_attribute(hid_t object, const std::string& name);
std::vector<FileAttribute> hdf5_attributes(hid_t object);

// The labels of a dataset's axes, or else the names of their scales. Empty if no axis has either. `names` gives the
// name of the object at each address of the dataset's file.
std::vector<std::string> hdf5_dimension_names(hid_t dataset, std::size_t rank,
                                              const std::map<haddr_t, std::string>& names);

}  // namespace shoal
