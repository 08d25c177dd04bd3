#pragma once

#include <shoal/array.hpp>
#include <shoal/storage_options.hpp>

#include <stop_token>

namespace shoal {

class Client;

struct ZarrWrite {
  Array array;
  std::filesystem::path location;
  ZarrOptions options;
};

// Client::to_zarr for several arrays, in one graph. The progress, timeout and priority are those of the first. Only
// regions may share a location, and those that share a stored object are written one after the other.
void write_zarr_arrays(const Client& client, const std::vector<ZarrWrite>& writes, const std::stop_token& stop = {});

}  // namespace shoal
