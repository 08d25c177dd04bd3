#pragma once

#include "core/descriptor.hpp"

#include <filesystem>
#include <optional>

namespace shoal {

std::string lock_path(const std::filesystem::path& cluster_file);

// The right to write or remove a cluster file. A running cluster holds it, and the system takes it back from a
// process that dies, so a file whose lock is free is stale.
class ClusterLock {
 public:
  // Empty if another process holds it.
  static std::optional<ClusterLock> try_take(const std::filesystem::path& cluster_file);
  // Makes no file where there is none.
  static bool is_held(const std::filesystem::path& cluster_file);

  ClusterLock(ClusterLock&&) noexcept = default;
  ~ClusterLock();

 private:
  ClusterLock(std::filesystem::path path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace shoal
