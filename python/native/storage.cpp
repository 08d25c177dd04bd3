// Zarr, HDF5, NetCDF and .npz.
#include "python/native/storage.hpp"

#include "client/arrays/zarr_files.hpp"
#include "python/native/keeping.hpp"
#include "python/native/waiting.hpp"

#include <algorithm>

namespace shoal::python {

StoreOptions store_options(nb::handle given) {
  StoreOptions options;
  const auto take = reader_of(given);
  take("anonymous", options.anonymous);
  take("endpoint_url", options.endpoint_url);
  take("region", options.region);
  take("profile", options.profile);
  take("access_key", options.access_key);
  take("secret_key", options.secret_key);
  take("session_token", options.session_token);
  return options;
}

namespace {

using Path = std::filesystem::path;

ZarrOptions zarr_options(nb::handle given) {
  ZarrOptions options{.store = store_options(given["store"])};
  const auto take = reader_of(given);
  take("format", options.format);
  take("chunks", options.chunks);
  take("shards", options.shards);
  take("compressor", options.compressor);
  take("level", options.level);
  take("checksum", options.checksum);
  take("fortran_order", options.fortran_order);
  take("big_endian", options.big_endian);
  take("dimension_names", options.dimension_names);
  take("attributes", options.attributes);
  take("overwrite", options.overwrite);
  take("region_start", options.region_start);
  take("priority", options.priority);
  std::optional<double> seconds;
  take("timeout", seconds);
  if (seconds)
    options.timeout = std::chrono::milliseconds(static_cast<std::int64_t>(std::clamp(*seconds * 1000, 0.0, 3e12)));
  nb::handle fill_value;
  take("fill_value", fill_value);
  if (fill_value) options.fill_value = from<Scalar>(fill_value);
  return options;
}

Array open_stored(nb::handle keeper, const std::string& format, const std::vector<Path>& paths, const std::string& name,
                  const Chunks& chunks, nb::handle given) {
  OpenOptions options{.chunks = chunks, .store = store_options(given["store"])};
  const auto take = reader_of(given);
  take("dtype", options.dtype);
  take("mask_and_scale", options.mask_and_scale);
  take("axis", options.axis);
  return waiting([&, &client = nb::cast<Keeper&>(keeper).client] {
    if (format == "zarr") return client.open_zarr(paths, options);
    if (format == "hdf5") return client.open_hdf5(paths, name, options);
    return format == "npz" ? client.open_npz(paths, name, options) : client.open_netcdf(paths, name, options);
  });
}

// The arrays are computed together. Each has a location and options.
void to_zarr(nb::handle keeper, const std::vector<Array>& arrays, const std::vector<Path>& locations,
             nb::handle options) {
  const auto& own = nb::cast<Keeper&>(keeper);
  std::vector<ZarrWrite> writes;
  for (const auto& array : usable_on(own, arrays))
    writes.push_back({array, locations.at(writes.size()), zarr_options(options[writes.size()])});
  waiting([&] { write_zarr_arrays(own.client, writes); });
}

void write_group(const Path& location, nb::handle given) {
  ZarrGroupOptions options{.store = store_options(given["store"])};
  const auto take = reader_of(given);
  take("format", options.format);
  take("attributes", options.attributes);
  take("consolidate", options.consolidate);
  waiting([&] { write_zarr_group(location, options); });
}

template <class... Fields>
nb::object tuple_of(const Fields&... fields) {
  return nb::make_tuple(to_python(fields)...);
}

// The fields of each struct are in their declared order.
nb::object contents_of(const Path& location, nb::handle store) {
  const auto contents = waiting([&, options = store_options(store)] { return inspect(location, options); });
  nb::list groups;
  for (const auto& group : contents.groups) groups.append(tuple_of(group.name, group.attributes));
  nb::list arrays;
  for (const auto& array : contents.arrays) {
    arrays.append(tuple_of(array.name, array.shape, array.dtype, array.chunks, array.shards, array.codecs,
                           array.dimension_names, array.attributes, array.problem));
  }
  return nb::make_tuple(to_python(contents.format), groups, arrays);
}

}  // namespace

void add_storage(nb::module_& module) {
  define(module, "open_stored", open_stored);
  define(module, "to_zarr", to_zarr);
  define(module, "write_zarr_group", write_group);
  define(module, "inspect", contents_of);
}

}  // namespace shoal::python
