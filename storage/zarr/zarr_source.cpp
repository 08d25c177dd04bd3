#include "storage/zarr/fill_value.hpp"
#include "storage/zarr/snapshot.hpp"
#include "storage/zarr/zarr.hpp"
#include "storage/zarr/zarr_node.hpp"

#include <nlohmann/json.hpp>

namespace shoal {
namespace {

[[noreturn]] void refuse_group(const ObjectStore& store, const ZarrNode& root) {
  constexpr std::size_t most_named = 20;
  const auto arrays = zarr_contents(store, root).arrays;
  if (arrays.empty()) fail(Errc::invalid_argument, "{} is a Zarr group, and holds no array", store.name_of(""));
  std::string names;
  for (const auto& array : std::span(arrays).first(std::min(most_named, arrays.size()))) {
    names += fmt::format("{}{:?}", names.empty() ? "" : ", ", array.name);
  }
  if (arrays.size() > most_named) names += fmt::format(" and {} more", arrays.size() - most_named);
  fail(Errc::invalid_argument, "{} is a Zarr group, not an array. Add the name of one of its arrays: {}",
       store.name_of(""), names);
}

}  // namespace

StoredSource open_zarr_source(const std::string& location, const StoreOptions& options) {
  const auto store = ObjectStore::open(location, options);
  const auto root = fetch_zarr_root(*store);
  const auto metadata = parse_stored_json(*store, root.file, root.metadata);
  if (is_zarr_group(root.file, metadata)) refuse_group(*store, root);
  const auto attributes = parse_stored_json(*store, ".zattrs", root.attributes);

  ZarrArray array;
  try {
    array = zarr_array_from(metadata, attributes);
    if ((array.format == 3) != (root.file == "zarr.json")) {
      fail(Errc::invalid_argument, "metadata of format {} does not belong in a file of this name", array.format);
    }
  } catch (const Error& error) {
    fail(error.code(), "cannot read {}: {}", store->name_of(root.file), error.what());
  }

  StoredSource source;
  source.routine = {"open_zarr", array.dtype, {store->name_of(""), store->description(), layout_text(metadata)}};
  source.shape = array.shape;
  source.stored_chunk = array.stored_chunk();
  if (array.codecs.is_read_in_ranges()) source.shard = array.cell;
  source.attributes = attributes_with_mask(array);
  take_snapshot(*store, array, root.stamp, store->folder() ? max_listed_files : max_listed_remote_objects, source);
  return source;
}

}  // namespace shoal
