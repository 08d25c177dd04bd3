#pragma once

#include <shoal/named_only.hpp>
#include <shoal/shape.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace shoal {

/// How to reach an s3:// location. What is left empty comes from AWS's usual variables and files.
struct StoreOptions {
  SHOAL_NAMED_ONLY;
  /// Sends no credentials, as public buckets want.
  bool anonymous = false;
  std::string endpoint_url{};
  std::string region{};
  std::string profile{};
  std::string access_key{};
  std::string secret_key{};
  std::string session_token{};
};

/// An array in a file or a store.
struct ArrayInfo {
  /// Its path from the inspected location. Empty if that location is the array itself.
  std::string name{};
  Shape shape{};
  /// NumPy's name, or else the format's own.
  std::string dtype{};
  Shape chunks{};  ///< Empty if it is stored in one piece.
  Shape shards{};  ///< Empty if it has none.
  /// In the order in which they are applied when writing.
  std::vector<std::string> codecs{};
  std::vector<std::string> dimension_names{};
  std::string attributes = "{}";  ///< As JSON.
  /// Why shoal cannot open it. Empty if it can.
  std::string problem{};
};

struct GroupInfo {
  std::string name{};
  std::string attributes = "{}";  ///< As JSON.
};

/// Groups and arrays are each sorted by name.
struct Contents {
  /// "Zarr 2", "Zarr 3", "HDF5", "NetCDF-4", "NetCDF classic", "npy" or "npz".
  std::string format{};
  std::vector<GroupInfo> groups{};
  std::vector<ArrayInfo> arrays{};
};

/// Describes the arrays at a path or URL, from their metadata alone. It needs no cluster.
Contents inspect(const std::filesystem::path& location, const StoreOptions& options = {});

}  // namespace shoal
