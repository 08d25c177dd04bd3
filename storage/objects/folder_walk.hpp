// What a folder on disk says about its files, and when.
#pragma once

#include "storage/objects/object_store.hpp"

#include <sys/stat.h>

namespace shoal {

ObjectStamp stamp_of_file(const struct stat& facts);

// These follow symbolic links, leave out the files that shoal is still writing, and take an absent folder as empty.
std::optional<std::vector<ListedObject>> files_under(const std::string& folder, std::size_t limit);
std::vector<std::string> folders_in(const std::string& folder);

// ObjectStore::mark_time, for the file system that holds this folder.
std::int64_t mark_file_time(const std::string& folder);

// When an entry was last added to or removed from the nearest folder that is there on the way to this absent file.
std::int64_t nearest_folder_changed_ns(std::string file);

// A new name in this folder, which the listings leave out.
std::string temporary_path_in(std::string_view folder);

}  // namespace shoal
