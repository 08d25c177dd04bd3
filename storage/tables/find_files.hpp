#pragma once

#include "storage/tables/table_file.hpp"

namespace shoal {

inline constexpr std::size_t max_table_files = 1'000'000;

struct FoundFiles {
  std::vector<TableFile> files{};
  // Of each file, the folders between it and the folder that was named, or the first wildcard, such as "year=2024/".
  std::vector<std::string> folders{};
  // The descriptions of the files' stores. They may hold credentials, so they must not be shown.
  std::vector<std::string> stores{};
};

// Each location is a file, a folder or a glob, and must give at least one file. A folder gives its files at any depth,
// in natural order, without the files and folders whose names begin with "_" or ".".
FoundFiles find_files(std::span<const std::filesystem::path> locations, const StoreOptions& options);

// Compares runs of digits as numbers, so that "part.9" comes before "part.10".
bool naturally_less(std::string_view a, std::string_view b);

}  // namespace shoal
