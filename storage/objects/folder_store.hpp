#pragma once

#include "storage/objects/object_store.hpp"

namespace shoal {

// The files under an absolute path that ends in no slash. That path is also the store's description.
std::shared_ptr<ObjectStore> open_folder_store(std::string path);

}  // namespace shoal
