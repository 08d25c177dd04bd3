#include "storage/zarr/snapshot.hpp"

#include "storage/objects/folder_walk.hpp"
#include "storage/zarr/cell_grid.hpp"
#include "storage/zarr/json_text.hpp"
#include "storage/zarr/zarr_node.hpp"

#include <algorithm>
#include <charconv>

namespace shoal {
namespace {

// A cell's row-major place in the grid, and its object's version.
using Listed = std::pair<std::int64_t, std::int64_t>;

const char* metadata_key(const ZarrArray& array) { return array.format == 2 ? ".zarray" : "zarr.json"; }

Dims grid_of(const ZarrArray& array) {
  return cells_touching({Dims(array.shape.size(), 0), array.shape}, array.cell).shape;
}

std::optional<ObjectStamp> stamp_of(const ObjectStore& store, std::string key) {
  std::optional<ObjectStamp> stamp;
  const std::array requests{ObjectRequest{.key = std::move(key), .length = 1, .limit_bytes = max_json_bytes}};
  store.get(requests, [&](std::size_t /*request*/, const Object* object) {
    if (object != nullptr) stamp = object->stamp;
  });
  return stamp;
}

// Nothing for an object that is no cell of the array.
std::optional<Dims> index_of(const ZarrArray& array, const Dims& grid, const std::string& key) {
  Dims index(grid.size(), 0);
  std::size_t at = array.has_key_prefix ? 2 : 0;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (at >= key.size()) return {};
    at = std::from_chars(&key[at], key.data() + key.size(), index[axis]).ptr - key.data() + 1;
    if (index[axis] < 0 || index[axis] >= grid[axis]) return {};
  }
  return array.key_at(index) == key ? std::optional(index) : std::nullopt;
}

// Old writers of format 2 put chunks in nested folders without saying so. All of them would pass for absent.
void refuse_other_separator(const ObjectStore& store, ZarrArray array, const std::vector<ListedObject>& objects) {
  array.key_separator = array.key_separator == '.' ? '/' : '.';
  const auto grid = grid_of(array);
  for (const auto& object : objects) {
    if (!index_of(array, grid, object.key)) continue;
    fail(Errc::invalid_argument,
         R"(cannot read {}: its chunks have keys such as {:?}, so its .zarray needs "dimension_separator": "{}")",
         store.name_of(""), object.key, array.key_separator);
  }
}

// In the order of their places.
std::optional<std::vector<Listed>> list_cells(const ObjectStore& store, const ZarrArray& array, std::size_t limit) {
  const auto objects = store.list(limit);
  // A listing that lacks the metadata may lack other objects too.
  if (!objects || std::ranges::find(*objects, metadata_key(array), &ListedObject::key) == objects->end()) return {};
  const auto grid = grid_of(array);
  const auto strides = row_major_strides(grid);
  std::vector<Listed> cells;
  for (const auto& object : *objects) {
    if (const auto index = index_of(array, grid, object.key)) {
      cells.emplace_back(offset_of(*index, strides), object.stamp.version);
    }
  }
  if (cells.empty() && array.format == 2) refuse_other_separator(store, array, *objects);
  std::ranges::sort(cells);
  return cells;
}

std::int64_t folder_inode_of(const ObjectStore& store) {
  struct stat facts{};
  return store.folder() && stat(store.folder()->c_str(), &facts) == 0 ? static_cast<std::int64_t>(facts.st_ino) : 0;
}

// A library that appends writes the metadata in its own words, so this compares what the two mean.
bool has_at_most_grown(const ZarrArray& old, ZarrArray now) {
  if (!std::ranges::equal(old.shape, now.shape, std::less_equal())) return false;
  now.shape = old.shape;
  now.attributes = old.attributes;
  return format_zarr_array(now) == format_zarr_array(old);
}

// The finaliser of SplitMix64.
std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

std::int64_t hash_of(const std::vector<Listed>& cells) {
  std::uint64_t hash = cells.size();
  for (const auto& [place, version] : cells) hash = mixed(mixed(hash + place) + version);
  return static_cast<std::int64_t>(hash);
}

// Those of the listed cells whose indexes lie in `wanted`. It goes through whichever of the two has fewer.
std::vector<Listed> listed_within(const std::vector<Listed>& listed, const Dims& grid, const Box& wanted) {
  std::vector<Listed> found;
  const auto strides = row_major_strides(grid);
  if (product(wanted.shape) < std::ssize(listed)) {
    for_each_cell_index(wanted, Dims(grid.size(), 1), [&](const Dims& index) {
      const auto place = offset_of(index, strides);
      const auto cell = std::ranges::lower_bound(listed, place, {}, &Listed::first);
      if (cell != listed.end() && cell->first == place) found.push_back(*cell);
    });
    return found;
  }
  std::ranges::copy_if(listed, std::back_inserter(found), [&](const Listed& cell) {
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
      const auto step = cell.first / strides[axis] % grid[axis] - wanted.start[axis];
      if (step < 0 || step >= wanted.shape[axis]) return false;
    }
    return true;
  });
  return found;
}

}  // namespace

void take_snapshot(const ObjectStore& store, const ZarrArray& array, const ObjectStamp& metadata,
                   std::size_t max_listed, StoredSource& source) {
  auto cells = list_cells(store, array, max_listed);
  const Words head{metadata.version, cells ? 1 : 0, cells ? 0 : store.mark_time(metadata.changed_ns),
                   folder_inode_of(store)};

  // If the array was replaced meanwhile, the snapshot may be of two arrays.
  const auto now = stamp_of(store, metadata_key(array));
  if (!now || now->version != metadata.version || now->changed_ns != metadata.changed_ns) {
    fail(Errc::data_lost, "{} has changed while it was being opened", store.name_of(""));
  }
  const auto listed = std::make_shared<const std::vector<Listed>>(std::move(cells).value_or(std::vector<Listed>()));
  source.key = head;
  source.key.push_back(hash_of(*listed));
  source.arguments = [head, listed, grid = grid_of(array), cell = array.cell](const Box& box) {
    const auto found = listed_within(*listed, grid, cells_touching(box, cell));
    auto words = head;
    words.push_back(std::ssize(found));
    for (const auto& each : found) words.push_back(each.first);
    for (const auto& each : found) words.push_back(each.second);
    return words;
  };
}

SnapshotView::SnapshotView(const ObjectStore& store, const ZarrArray& array, std::span<const std::int64_t> arguments)
    : store_(store), array_(array), grid_strides_(row_major_strides(grid_of(array))) {
  WordReader reader(arguments);
  metadata_version_ = reader.next();
  is_listed_ = reader.next() != 0;
  marked_ns_ = reader.next();
  folder_inode_ = reader.next();
  places_ = reader.take(reader.next_up_to(arguments.size()));
  versions_ = reader.take(places_.size());
}

void SnapshotView::check_object(const Dims& cell, const Object* object) {
  if (!is_listed_) {
    const auto key = array_.key_at(cell);
    // A file that is removed leaves only a new time on its folder.
    const auto changed_ns = object != nullptr ? object->stamp.changed_ns
                            : store_.folder() ? nearest_folder_changed_ns(store_.name_of(key))
                                              : 0;
    has_met_undated_ = has_met_undated_ || changed_ns == 0;
    if (changed_ns <= marked_ns_) return;
    if (object != nullptr) refuse_change(key, "written");
    if (!stamp_of(store_, metadata_key(array_))) refuse_change(metadata_key(array_), "removed");
    refuse_change(key, "removed, or something else in its folder was changed");
  }
  const auto place = offset_of(cell, grid_strides_);
  const auto found = std::ranges::lower_bound(places_, place);
  const auto version = found != places_.end() && *found == place ? versions_[found - places_.begin()] : 0;
  if (version != (object == nullptr ? 0 : object->stamp.version)) {
    refuse_change(array_.key_at(cell), object == nullptr ? "removed" : "written");
  }
}

void SnapshotView::check_metadata() const {
  const auto* key = metadata_key(array_);
  const auto stamp = stamp_of(store_, key);
  if (!stamp) refuse_change(key, "removed");
  if (stamp->version == metadata_version_ && (is_listed_ || stamp->changed_ns <= marked_ns_)) return;

  // Without a listing, an old time vouches for a chunk, unless an older array was moved into this one's place.
  const bool are_objects_old = is_listed_ || (!has_met_undated_ && folder_inode_of(store_) == folder_inode_);
  if (const auto node = are_objects_old ? fetch_zarr_nodes(store_, std::array{std::string()}).front() : std::nullopt) {
    try {
      if (has_at_most_grown(array_, parse_zarr_array(node->metadata))) return;
    } catch (const Error&) {
      refuse_change(key, "damaged");
    }
  }
  refuse_change(key, "written");
}

void SnapshotView::refuse_change(std::string_view key, std::string_view what_happened) const {
  fail(Errc::data_lost,
       "{} has changed since it was opened: {} was {}. Open it again, or persist the array before its source changes",
       store_.name_of(""), key, what_happened);
}

}  // namespace shoal
