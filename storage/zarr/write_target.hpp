// Where the tasks of one to_zarr write, and what the client does before and after them.
#pragma once

#include "core/ir/routine.hpp"
#include "storage/objects/object_store.hpp"
#include "storage/zarr/write_permit.hpp"
#include "storage/zarr/zarr_array.hpp"

namespace shoal {

// Making one only reads, and throws for all that can be known by then. Dropping one before its commit stops the tasks
// from writing, and undoes what can be undone.
class WriteTarget {
 public:
  // `describe` gets the array's format. It throws Errc::invalid_argument with a cause.
  static std::unique_ptr<WriteTarget> for_new_array(const std::shared_ptr<ObjectStore>& store,
                                                    std::optional<int> format, bool overwrite,
                                                    const std::function<ZarrArray(int format)>& describe);
  static std::unique_ptr<WriteTarget> for_region(const std::shared_ptr<ObjectStore>& store);

  explicit WriteTarget(ZarrArray array) : array_(std::move(array)) {}
  WriteTarget(const WriteTarget&) = delete;
  WriteTarget& operator=(const WriteTarget&) = delete;
  virtual ~WriteTarget() = default;

  const ZarrArray& array() const { return array_; }
  // Whether the old values may be gone before the tasks have ended.
  virtual bool is_in_place() const = 0;
  // Makes the first change, and returns the routine of the tasks.
  virtual Routine begin(Withdrawals& withdrawals) = 0;
  virtual void commit() = 0;

 private:
  ZarrArray array_;
};

}  // namespace shoal
