// Fetches the metadata of arrays and groups.
#pragma once

#include "storage/objects/object_store.hpp"

#include <nlohmann/json_fwd.hpp>

namespace shoal {

// The metadata of one array or group, as it is stored.
struct ZarrNode {
  // "zarr.json", ".zarray" or ".zgroup".
  std::string file{};
  std::string metadata{};
  ObjectStamp stamp{};
  std::string attributes = "{}";  // of .zattrs
};

// One for each path, which is empty or ends with a slash. Where there are both formats, 3 counts.
std::vector<std::optional<ZarrNode>> fetch_zarr_nodes(const ObjectStore& store, std::span<const std::string> paths);
// The one at the store's own location. It throws if there is none.
ZarrNode fetch_zarr_root(const ObjectStore& store);

// Parses the JSON of an object, and names that object if it fails.
nlohmann::json parse_stored_json(const ObjectStore& store, std::string_view key, std::string_view text);
bool is_zarr_group(std::string_view file, const nlohmann::json& metadata);

// All that decides an array's values: its metadata without the attributes.
std::string layout_text(nlohmann::json metadata);

// The arrays and groups at and under the root.
Contents zarr_contents(const ObjectStore& store, const ZarrNode& root);

}  // namespace shoal
