#pragma once

#include "storage/objects/object_store.hpp"
#include "storage/objects/site.hpp"

namespace shoal {

// The objects under a prefix in a bucket, or at a web server. A web server can only be read, and gives no listings.
std::shared_ptr<ObjectStore> open_remote_store(RemoteLocation location);

}  // namespace shoal
