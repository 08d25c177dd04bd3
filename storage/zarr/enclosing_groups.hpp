#pragma once

#include "storage/objects/object_store.hpp"

namespace shoal {

struct NodeDocuments;

// The groups above a node that is to be written: the nearest, the unbroken line above that, and those that are missing
// between the nearest and the node.
class EnclosingGroups {
 public:
  // Only reads. Throws if the node would lie inside an array.
  explicit EnclosingGroups(std::shared_ptr<ObjectStore> node);

  // The format that the node gets. Throws if the one that is asked for is unknown, or is not that of its group.
  int format_for(std::optional<int> asked) const;

  void make_missing() const;
  // Takes an array out of all consolidated metadata, unless that describes its successor already. Otherwise a reader
  // could decode the new chunks by the old metadata.
  void unlist_unless(const NodeDocuments& successor) const;
  // Makes all consolidated metadata describe the node as it is now.
  void list() const;

 private:
  struct Level {
    std::shared_ptr<ObjectStore> store;
    bool is_missing;
  };

  std::shared_ptr<ObjectStore> node_;
  std::vector<Level> levels_;  // from the node's parent upwards
  int format_ = 0;
};

}  // namespace shoal
