#include "storage/zarr/write_target.hpp"

#include "core/base/fail.hpp"
#include "storage/zarr/enclosing_groups.hpp"
#include "storage/zarr/json_text.hpp"
#include "storage/zarr/node_documents.hpp"
#include "storage/zarr/replacement_folder.hpp"
#include "storage/zarr/write_task.hpp"
#include "storage/zarr/zarr_node.hpp"

#include <sys/stat.h>

#include <algorithm>

namespace shoal {
namespace {

namespace fs = std::filesystem;

using Store = std::shared_ptr<ObjectStore>;

// It marks chunks without metadata as the remains of a write, which the next write may erase.
constexpr std::string_view unfinished_key = ".shoal-unfinished";
constexpr std::size_t max_replaced_objects = 10'000'000;

[[noreturn]] void refuse(const ObjectStore& store, std::string_view cause) {
  fail(Errc::invalid_argument, "cannot write {:?}: {}", store.name_of(""), cause);
}

void require_writable(const ObjectStore& store) {
  if (store.name_of("").starts_with("http")) refuse(store, "only folders and s3:// locations can be written");
}

// Throws unless the place holds nothing, or an array that may go.
void require_replaceable(const ObjectStore& store, bool is_free, bool overwrite) {
  const auto old = NodeDocuments::read(store);
  if (old.is_group()) refuse(store, "a group is there, and only an array is ever replaced");
  if (old.is_array && !overwrite) refuse(store, "an array is there already, and overwrite is not set");
  if (!old.is_array && !is_free) refuse(store, "it is not empty, and only a Zarr array is ever replaced");
}

Routine routine_for(const ZarrArray& array, const NodeDocuments& documents, const ObjectStore& written,
                    const WritePermit& permit, const ObjectStore& named) {
  return zarr_write_routine(array.dtype, written, layout_text(documents.metadata), permit.key(), named.name_of(""));
}

struct NewArray {
  Store store;
  EnclosingGroups groups;
  NodeDocuments documents;
  bool overwrite;
};

// The array is written beside the old one, and then the two change places.
class FolderTarget final : public WriteTarget {
 public:
  FolderTarget(ZarrArray array, NewArray plan)
      : WriteTarget(std::move(array)), plan_(std::move(plan)), real_(real_path(*plan_.store->folder())) {
    // An array that is reached through a link may belong to a group at either end.
    if (real_ != real_path(plan_.store->folder()->parent_path()) / plan_.store->folder()->filename()) {
      linked_groups_.emplace(ObjectStore::open(real_, {}));
    }
    check_place();
  }

  bool is_in_place() const override { return false; }

  Routine begin(Withdrawals& withdrawals) override {
    plan_.groups.make_missing();
    std::error_code error;
    fs::create_directories(real_.parent_path(), error);
    if (error) fail(Errc::io, "cannot write {:?}: {}", real_.string(), error.message());
    staged_ = ObjectStore::open(folder_.emplace(real_).path(), {});
    return routine_for(array(), plan_.documents, *staged_, permit_.emplace(staged_, withdrawals), *plan_.store);
  }

  void commit() override {
    plan_.documents.write(*staged_);
    permit_->close();
    check_place();
    try {
      plan_.groups.unlist_unless(plan_.documents);
      if (linked_groups_) linked_groups_->unlist_unless(plan_.documents);
      if (!folder_->take_free_place()) {
        require_replaceable(*plan_.store, false, plan_.overwrite);
        folder_->take_place_of_old();
      }
    } catch (const Error&) {
      folder_.reset();
      list();
      throw;
    }
    list();
  }

 private:
  void check_place() const {
    const auto& store = *plan_.store;
    struct stat old{};
    if (stat(real_.c_str(), &old) != 0) return;
    if (!S_ISDIR(old.st_mode)) refuse(store, "a file is there, and only a Zarr array is ever replaced");
    std::error_code unreadable;
    require_replaceable(store, fs::is_empty(real_, unreadable), plan_.overwrite);
    if (access(real_.c_str(), W_OK) != 0) fail(Errc::io, "cannot write {:?}: {}", store.name_of(""), errno_text());
    if (struct stat above{}; stat(real_.parent_path().c_str(), &above) == 0 && above.st_dev != old.st_dev) {
      refuse(store, "it is a mount point, which cannot be replaced; write to a folder inside it");
    }
  }

  void list() const {
    plan_.groups.list();
    if (linked_groups_) linked_groups_->list();
  }

  NewArray plan_;
  fs::path real_;
  std::optional<EnclosingGroups> linked_groups_;
  std::optional<ReplacementFolder> folder_;
  Store staged_;
  std::optional<WritePermit> permit_;  // goes before the folder, so that no task writes while that is removed
};

// The old metadata goes first and the new comes last, so nothing opens in between.
class ObjectsTarget final : public WriteTarget {
 public:
  ObjectsTarget(ZarrArray array, NewArray plan) : WriteTarget(std::move(array)), plan_(std::move(plan)) {
    auto listing = plan_.store->list(max_replaced_objects);
    if (!listing) {
      refuse(*plan_.store,
             fmt::format("its store gives no listings, or it holds over {} objects", max_replaced_objects));
    }
    for (auto& object : *listing) old_keys_.push_back(std::move(object.key));
    const bool is_unfinished = std::erase(old_keys_, unfinished_key) > 0;
    require_replaceable(*plan_.store, is_unfinished || old_keys_.empty(), plan_.overwrite);
  }

  bool is_in_place() const override { return true; }

  Routine begin(Withdrawals& withdrawals) override {
    const auto& store = *plan_.store;
    plan_.groups.make_missing();
    store.put(unfinished_key, {});
    plan_.groups.unlist_unless({});
    // The permits of earlier writes go before the chunks too.
    const auto chunks = std::ranges::partition(
        old_keys_, [](const std::string& key) { return key == "zarr.json" || key.starts_with('.'); });
    if (chunks.begin() != old_keys_.begin()) store.erase({old_keys_.begin(), chunks.begin()});
    if (!chunks.empty()) store.erase(chunks);
    old_keys_ = std::vector<std::string>();
    return routine_for(array(), plan_.documents, store, permit_.emplace(plan_.store, withdrawals), store);
  }

  void commit() override {
    permit_->close();
    plan_.documents.write(*plan_.store);
    plan_.groups.list();
    const std::string key(unfinished_key);
    plan_.store->erase({&key, 1});
  }

 private:
  NewArray plan_;
  std::vector<std::string> old_keys_;
  std::optional<WritePermit> permit_;
};

class RegionTarget final : public WriteTarget {
 public:
  RegionTarget(ZarrArray array, Store store, NodeDocuments documents)
      : WriteTarget(std::move(array)), store_(std::move(store)), documents_(std::move(documents)) {}

  bool is_in_place() const override { return true; }

  Routine begin(Withdrawals& withdrawals) override {
    permit_.emplace(store_, withdrawals);
    // From here on, a replacement takes the permit with it.
    if (layout_text(NodeDocuments::read(*store_).metadata) != layout_text(documents_.metadata)) {
      fail(Errc::data_lost, "{:?} has changed since the write began", store_->name_of(""));
    }
    return routine_for(array(), documents_, *store_, *permit_, *store_);
  }

  void commit() override { permit_->close(); }

 private:
  Store store_;
  NodeDocuments documents_;
  std::optional<WritePermit> permit_;
};

// What the workers will make of the documents.
ZarrArray array_from(const NodeDocuments& documents) {
  auto array = zarr_array_from(documents.metadata, documents.attributes);
  auto bytes = static_cast<double>(item_bytes(array.dtype));
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    bytes *= static_cast<double>(std::min(array.cell[axis], array.shape[axis]));
  }
  if (bytes > max_zarr_chunk_bytes) {
    fail(Errc::invalid_argument, "a task writes a whole shard, and one of shape {} has over {} GiB",
         to_string(array.cell), max_zarr_chunk_bytes >> 30);
  }
  return array;
}

NodeDocuments documents_of(const ZarrArray& array) {
  NodeDocuments documents;
  documents.format = array.format;
  documents.is_array = true;
  documents.metadata = parse_json(format_zarr_array(array));
  if (array.format == 2) documents.attributes = parse_json(format_zarr_attributes(array));
  return documents;
}

}  // namespace

std::unique_ptr<WriteTarget> WriteTarget::for_new_array(const Store& store, std::optional<int> format, bool overwrite,
                                                        const std::function<ZarrArray(int)>& describe) {
  require_writable(*store);
  NewArray plan{store, EnclosingGroups(store), {}, overwrite};
  const auto chosen_format = plan.groups.format_for(format);
  ZarrArray array;
  try {
    plan.documents = documents_of(describe(chosen_format));
    array = array_from(plan.documents);
  } catch (const Error& error) {
    refuse(*store, error.what());
  }
  if (store->folder()) return std::make_unique<FolderTarget>(std::move(array), std::move(plan));
  return std::make_unique<ObjectsTarget>(std::move(array), std::move(plan));
}

std::unique_ptr<WriteTarget> WriteTarget::for_region(const Store& store) {
  require_writable(*store);
  auto documents = NodeDocuments::read(*store);
  if (!documents.is_array) refuse(*store, "a region needs an array, and none is there");
  try {
    auto array = array_from(documents);
    return std::make_unique<RegionTarget>(std::move(array), store, std::move(documents));
  } catch (const Error& error) {
    refuse(*store, error.what());
  }
}

}  // namespace shoal
