#pragma once

#include "storage/zarr/file_lock.hpp"

#include <filesystem>
#include <optional>

namespace shoal {

// The path without symbolic links, even if the last one points to nothing yet.
std::filesystem::path real_path(const std::filesystem::path& path);

// A folder that is filled beside its target, and takes the target's place in one step. Until then the target is
// untouched. Dropping this removes whichever of the two is not in that place. Failures throw Errc::io.
//
// It lies within a hidden holder, so that it is never a member of the target's group. The holder is locked while this
// lives, and the next replacement of the same target removes any holder that is not.
class ReplacementFolder {
 public:
  // `target` is a real path, whose parent exists. If it is a folder, the new one gets its mode and its group.
  explicit ReplacementFolder(std::filesystem::path target);
  ReplacementFolder(const ReplacementFolder&) = delete;
  ReplacementFolder& operator=(const ReplacementFolder&) = delete;
  ~ReplacementFolder();

  // Where it is meanwhile.
  std::filesystem::path path() const { return holder_ / "new"; }
  // False, with nothing done, if the target is a folder that holds anything.
  bool take_free_place();
  void take_place_of_old();

 private:
  bool make_holder();
  void check(bool succeeded) const;

  std::filesystem::path target_;
  std::filesystem::path holder_;
  Descriptor lock_file_;
  std::optional<FileLock> lock_;
};

}  // namespace shoal
