#include "storage/zarr/write_task.hpp"

#include "routines/base/routine_call.hpp"
#include "storage/zarr/cell_codec.hpp"
#include "storage/zarr/cell_grid.hpp"
#include "storage/zarr/write_permit.hpp"
#include "storage/zarr/zarr.hpp"

namespace shoal {
namespace {

enum Text { store_text, metadata_text, permit_text, name_text, text_count };

// One request to an object store erases so many.
constexpr std::size_t keys_erased_together = 1000;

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

void write_cells(const ZarrArray& array, const ObjectStore& store, PermitCheck& permit, const HostBox& values) {
  const Box whole{Dims(array.shape.size()), array.shape};
  std::vector<std::string> unwanted;
  const auto erase_unwanted = [&] {
    permit.while_permitted([&] { store.erase(unwanted); });
    unwanted.clear();
  };
  for_each_cell_index(values.box, array.cell, [&](const Dims& index) {
    const auto cell = array.cell_at(index);
    const auto within_array = intersection(cell, whole);
    auto key = array.key_at(index);
    const auto encoded = intersection(cell, values.box).shape == within_array.shape
                             ? encode_cell(array, cell, values)
                             : encode_merged(array, store, key, cell, within_array, values);
    if (encoded) {
      permit.while_permitted([&] { store.put(key, encoded->bytes()); });
    } else {
      unwanted.push_back(std::move(key));
      if (unwanted.size() == keys_erased_together) erase_unwanted();
    }
  });
  if (!unwanted.empty()) erase_unwanted();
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
