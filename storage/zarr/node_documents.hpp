// The metadata of an array or a group as plain JSON, so that a writer keeps what it does not know.
#pragma once

#include "storage/objects/object_store.hpp"

#include <nlohmann/json.hpp>

namespace shoal {

struct NodeDocuments {
  // Throws if what is there is malformed. Where both formats are, this is format 3.
  static NodeDocuments read(const ObjectStore& store);
  static NodeDocuments new_group(int format);

  bool is_group() const { return format != 0 && !is_array; }
  const char* metadata_key() const { return format == 3 ? "zarr.json" : is_array ? ".zarray" : ".zgroup"; }
  // The metadata comes last, since that makes the node one.
  void write(const ObjectStore& store) const;

  // What stands for the node at this path in consolidated metadata, by its keys there. In format 2 a group lists
  // itself too, with an empty path.
  nlohmann::json entries_at(const std::string& path) const;

  int format = 0;  // if nothing is there
  bool is_array = false;
  nlohmann::json metadata{};
  nlohmann::json attributes = nlohmann::json::object();  // only of format 2
};

// The entries of a group's consolidated metadata, if it has any.
std::optional<nlohmann::json> read_consolidated(const ObjectStore& store, const NodeDocuments& group);
void write_consolidated(const ObjectStore& store, NodeDocuments group, nlohmann::json entries);

}  // namespace shoal
