// How a task tells that the objects that it reads are those that were there when the array was opened.
#pragma once

#include "storage/base/source.hpp"
#include "storage/objects/object_store.hpp"
#include "storage/zarr/zarr_array.hpp"

namespace shoal {

// A listing of more objects would make opening slow.
inline constexpr std::size_t max_listed_files = 100'000;
inline constexpr std::size_t max_listed_remote_objects = 20'000;

// Sets the source's `key` and `arguments`. They hold the version of each object if the store lists no more than
// `max_listed`, and otherwise the time. `metadata` is the stamp that the array's metadata had when it was read.
void take_snapshot(const ObjectStore& store, const ZarrArray& array, const ObjectStamp& metadata,
                   std::size_t max_listed, StoredSource& source);

// The part of a snapshot that one task was given. It borrows the store, the array and the arguments.
class SnapshotView {
 public:
  SnapshotView(const ObjectStore& store, const ZarrArray& array, std::span<const std::int64_t> arguments);

  // These throw Errc::data_lost if it has changed. `object` is null if the cell's object is absent.
  void check_object(const Dims& cell, const Object* object);
  // Comes after the objects. New attributes and a longer shape are no change, if those objects are surely the old ones.
  void check_metadata() const;

  [[noreturn]] void refuse_change(std::string_view key, std::string_view what_happened) const;

 private:
  const ObjectStore& store_;
  const ZarrArray& array_;
  Dims grid_strides_;
  std::int64_t metadata_version_ = 0;
  bool is_listed_ = false;
  std::int64_t marked_ns_ = 0;
  std::int64_t folder_inode_ = 0;
  // Whether an object was met whose time is unknown, as is that of an absent one on a server.
  bool has_met_undated_ = false;
  // The row-major places in the grid of the cells that had an object, ascending, and those objects' versions.
  std::span<const std::int64_t> places_;
  std::span<const std::int64_t> versions_;
};

}  // namespace shoal
