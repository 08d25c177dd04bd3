#pragma once

#include "storage/objects/object_store.hpp"

namespace shoal {

// The arguments mean what they do in ZarrGroupOptions.
void write_group(const std::shared_ptr<ObjectStore>& store, std::optional<int> format,
                 const std::optional<std::string>& attributes, bool consolidate);

}  // namespace shoal
