#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace shoal::cuda {

// Compiled kernels on disk, shared by the processes of one user. It never fails: what it cannot read or trust is a
// miss, and what it cannot write is dropped. Any thread may use it.
class KernelCache {
 public:
  // $SHOAL_KERNEL_CACHE, or else shoal/kernels in the user's cache folder. Empty if that is "off", or without a home.
  static std::filesystem::path default_folder();

  // Makes the folder if need be. One that another user could write to is not used.
  explicit KernelCache(std::filesystem::path folder, std::size_t max_kernels = 4096);

  std::optional<std::vector<char>> find(const std::string& key) const;
  // Past the limit, the quarter that has gone unused the longest is removed.
  void store(const std::string& key, const std::vector<char>& cubin) const;

 private:
  std::filesystem::path path_of(const std::string& key) const;
  void trim() const;

  std::filesystem::path folder_;
  std::size_t max_kernels_;
};

}  // namespace shoal::cuda
