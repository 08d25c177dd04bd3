// A task's words, after the file's stamp: the dataset's token, the element beyond its ends, its shape, and the shape of
// its chunks if it has any.
#include "storage/hdf5/hdf5_source.hpp"

#include "storage/base/file_reader.hpp"
#include "storage/hdf5/hdf5.hpp"
#include "storage/hdf5/hdf5_attributes.hpp"
#include "storage/hdf5/hdf5_file.hpp"

#include <algorithm>
#include <bit>

namespace shoal {
namespace {

// An external link leads to another file.
std::string file_name_of(hid_t object) {
  std::string name(SHOAL_HDF5(H5Fget_name, object, nullptr, 0), '\0');
  SHOAL_HDF5(H5Fget_name, object, name.data(), name.size() + 1);
  return name;
}

std::vector<FileAttribute> packing_of(hid_t dataset) {
  std::vector<FileAttribute> attributes;
  for (const auto* name : packing_attributes) {
    if (auto attribute = hdf5_attribute(dataset, name)) attributes.push_back(std::move(*attribute));
  }
  return attributes;
}

}  // namespace

StoredSource dataset_source(const StampedFile& file, const std::string& name, const Hdf5Dataset& dataset,
                            const Dims& shape, const Hdf5Item& beyond) {
  const auto& layout = dataset.layout();
  if (!layout.problem.empty()) fail(Errc::invalid_argument, "{}", layout.problem);
  const auto token = std::bit_cast<std::array<std::int64_t, 2>>(hdf5_object_info(dataset.id()).token);
  Words own{token[0], token[1], beyond[0], beyond[1]};
  own.insert(own.end(), layout.shape.begin(), layout.shape.end());
  own.insert(own.end(), layout.chunk.begin(), layout.chunk.end());
  auto source = file_source("open_hdf5", StampedFile(file_name_of(dataset.id())), name, *layout.type.dtype, shape, own);
  source.stored_chunk = layout.chunk;
  for (std::size_t axis = 0; axis < layout.chunk.size(); ++axis)
    source.stored_chunk[axis] = std::clamp<std::int64_t>(shape[axis], 1, layout.chunk[axis]);
  set_packing(source, packing_of(dataset.id()));
  file.require_unchanged();
  return source;
}

StoredSource open_hdf5_source(const std::filesystem::path& path, const std::string& name) {
  const StampedFile file(path);
  return file.reading(name, [&] {
    const auto format = file.format();
    if (format == FileFormat::netcdf_classic) fail(Errc::invalid_argument, "the file is classic NetCDF, not HDF5");
    if (format != FileFormat::hdf5) fail(Errc::invalid_argument, "the file is not HDF5");
    const Hdf5Lock lock;
    const Hdf5File opened(file);
    const auto dataset = opened.dataset(name);
    return dataset_source(file, name, dataset, dataset.layout().shape);
  });
}

}  // namespace shoal
