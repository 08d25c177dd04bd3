#include "storage/zarr/write_task.hpp"

#include "routines/base/routine_call.hpp"
#include "storage/zarr/cell_codec.hpp"
#include "storage/zarr/cell_grid.hpp"
#include "storage/zarr/object_lock.hpp"
#include "storage/zarr/write_permit.hpp"
#include "storage/zarr/zarr.hpp"

#include <algorithm>

namespace shoal {
namespace {

enum Text { store_text, metadata_text, permit_text, name_text, text_count };

// One request to an object store erases so many.
constexpr std::size_t keys_erased_together = 1000;
// So many are in flight at once, and wait in memory that no limit counts. The bytes are those before compression.
constexpr std::int64_t max_objects_put_together = 16;
constexpr std::int64_t max_bytes_put_together = 64 << 20;

// Encodes the stored values of a cell, with the new ones in place of some. Doing that twice gives the same.
std::optional<ScratchBytes> encode_merged(const ZarrArray& array, const ObjectStore& store, const std::string& key,
                                          const Box& cell, const Box& within_array, const HostBox& values) {
  const ScratchBytes memory(product(within_array.shape) * values.item_bytes);
  const HostBox merged{memory.data(), within_array, values.item_bytes};
  const ObjectRequest request{.key = key, .limit_bytes = max_cell_bytes(array)};
  store.get({&request, 1}, [&](std::size_t, const Object* old) {
    if (old == nullptr) return fill_part(merged, within_array, array.fill_item());
    try {
      decode_cell(array, cell, old->bytes, within_array, merged);
    } catch (const Error& error) {
      fail(error.code(), "cannot read its chunk {:?}, of which a part must stay: {}", key, error.what());
    }
  });
  copy_part(values, merged, intersection(cell, values.box));
  return encode_cell(array, cell, merged);
}

// Gathers a task's changes, because an object store takes several in the time of one.
class Changes {
 public:
  Changes(const ZarrArray& array, const ObjectStore& store, PermitCheck& permit)
      : store_(store),
        permit_(permit),
        put_together_(store.folder() ? 1
                                     : std::clamp<std::int64_t>(
                                           max_bytes_put_together / item_bytes(array.dtype) / product(array.cell), 1,
                                           max_objects_put_together)) {}

  // Without bytes, the object is erased.
  void add(const std::string& key, std::optional<ScratchBytes> bytes) {
    if (bytes) {
      objects_.push_back({key, bytes->bytes()});
      memory_.push_back(std::move(*bytes));
    } else {
      unwanted_.push_back(key);
    }
    if (objects_.size() == put_together_) finish_puts();
    if (unwanted_.size() == keys_erased_together) finish_erasing();
  }

  void finish() {
    if (!objects_.empty()) finish_puts();
    if (!unwanted_.empty()) finish_erasing();
  }

 private:
  void finish_puts() {
    permit_.while_permitted([&] { store_.put_all(objects_); });
    objects_.clear();
    memory_.clear();
  }

  void finish_erasing() {
    permit_.while_permitted([&] { store_.erase(unwanted_); });
    unwanted_.clear();
  }

  const ObjectStore& store_;
  PermitCheck& permit_;
  std::size_t put_together_;
  std::vector<NewObject> objects_;
  std::vector<ScratchBytes> memory_;  // of `objects_`
  std::vector<std::string> unwanted_;
};

void write_cells(const ZarrArray& array, const ObjectStore& store, PermitCheck& permit, const HostBox& values) {
  const Box whole{Dims(array.shape.size()), array.shape};
  Changes changes(array, store, permit);
  for_each_cell_index(values.box, array.cell, [&](const Dims& index) {
    const auto cell = array.cell_at(index);
    const auto within_array = intersection(cell, whole);
    const auto key = array.key_at(index);
    if (intersection(cell, values.box).shape == within_array.shape) {
      changes.add(key, encode_cell(array, cell, values));
      return;
    }
    const ObjectLock lock(store, key);
    changes.add(key, encode_merged(array, store, key, cell, within_array, values));
    if (store.folder()) changes.finish();  // before the lock ends
  });
  changes.finish();
}

}  // namespace

Routine zarr_write_routine(DType dtype, const ObjectStore& store, std::string metadata, std::string permit_key,
                           std::string name) {
  return {"to_zarr", dtype, {store.description(), std::move(metadata), std::move(permit_key), std::move(name)}};
}

void write_zarr_part(const Routine& routine, std::span<const std::int64_t> arguments, const HostBox& values) {
  const auto& texts = routine.texts;
  require_of_call(texts.size() == text_count && arguments.empty());
  const auto array = parse_zarr_array(texts[metadata_text]);
  require_of_call(array.dtype == routine.dtype && array.shape.size() == values.box.shape.size());
  require_of_call(intersection(values.box, {Dims(array.shape.size()), array.shape}).shape == values.box.shape);
  try {
    const auto store = ObjectStore::described(texts[store_text]);
    PermitCheck permit(*store, texts[permit_text]);
    write_cells(array, *store, permit, values);
  } catch (const Error& error) {
    fail(error.code(), "cannot write {:?}: {}", texts[name_text], error.what());
  }
}

}  // namespace shoal
