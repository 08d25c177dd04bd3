#pragma once

#include <filesystem>
#include <string>

namespace shoal::cli {

// The workers of the cluster of this file, as a table or as JSON.
std::string cluster_status(const std::filesystem::path& path, bool json);

}  // namespace shoal::cli
