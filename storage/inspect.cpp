#include "storage/base/stamped_file.hpp"
#include "storage/hdf5/hdf5.hpp"
#include "storage/netcdf/netcdf.hpp"
#include "storage/npy/whole_npy.hpp"
#include "storage/npz/npz.hpp"
#include "storage/objects/object_store.hpp"
#include "storage/tables/find_files.hpp"
#include "storage/tables/parquet_read.hpp"
#include "storage/zarr/zarr.hpp"

#include <algorithm>

namespace shoal {
namespace {

Contents inspect_npy(const StampedFile& file) {
  const auto header =
      file.reading({}, [&] { return parse_whole_npy(file.text_at(0, max_npy_header_bytes), file.size_bytes()); });
  return {.format = "npy", .arrays = {{.shape = header.shape, .dtype = std::string(to_string(header.dtype))}}};
}

// NetCDF-4 is HDF5 with attributes of its own. Its older releases mark only the datasets.
bool is_netcdf4(const Contents& as_hdf5) {
  const auto is_marked = [](const auto& object) {
    return std::ranges::any_of(std::array{R"("_NCProperties":)", R"("_nc3_strict":)", R"("_Netcdf4Dimid":)"},
                               [&](const char* key) { return object.attributes.find(key) != std::string::npos; });
  };
  return is_marked(as_hdf5.groups.front()) || std::ranges::any_of(as_hdf5.arrays, is_marked);
}

}  // namespace

Contents inspect(const std::filesystem::path& location, const StoreOptions& options) {
  const auto path = path_on_disk(location);
  std::error_code absent;
  if (!path || std::filesystem::is_directory(*path, absent)) return inspect_zarr(location, options);
  const StampedFile file(*path);
  switch (file.reading({}, [&] { return file.format(); })) {
    case FileFormat::npy:
      return inspect_npy(file);
    case FileFormat::zip:
      return inspect_npz(*path);
    case FileFormat::netcdf_classic:
      return inspect_netcdf(*path);
    case FileFormat::hdf5: {
      auto contents = inspect_hdf5(*path);
      return is_netcdf4(contents) ? inspect_netcdf(*path) : std::move(contents);
    }
    case FileFormat::unknown:
      break;
  }
  if (file.text_at(0, 4) == "PAR1") return inspect_parquet(find_files({&*path, 1}, options).files[0]);
  fail(Errc::invalid_argument,
       "cannot read {:?}: it is not HDF5, NetCDF, Parquet, .npy or .npz, nor the folder of a Zarr store", file.path());
}

}  // namespace shoal
