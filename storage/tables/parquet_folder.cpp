#include "storage/tables/parquet_folder.hpp"

#include "core/os/awaited.hpp"
#include "core/os/system.hpp"
#include "storage/objects/folder_store.hpp"
#include "storage/zarr/replacement_folder.hpp"

#include <algorithm>
#include <map>

namespace shoal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view unfinished_text =
    "shoal is writing this folder, or was stopped while it did. The files with this one's token may be incomplete.\n";
constexpr std::size_t token_letters = 16;

std::string unfinished_key(std::string_view token) { return fmt::format("unfinished.{}.parquet", token); }
std::string written_key(std::string_view token) { return fmt::format("_written.{}", token); }
std::string_view last_name(std::string_view key) { return key.substr(key.rfind('/') + 1); }

// With leading zeros, since most readers sort the names as text.
std::string part_key(std::int64_t part, std::int64_t files, std::string_view token) {
  return fmt::format("part.{:0{}}{}{}.parquet", part, fmt::formatted_size("{}", files - 1), token.empty() ? "" : ".",
                     token);
}

bool is_part_of(std::string_view token, std::string_view key) {
  return key.starts_with("part.") && key.ends_with(fmt::format("{}.parquet", token));
}

// Empty unless the key is that of an unfinished write.
std::string_view unfinished_token(std::string_view key) {
  const auto name = last_name(key);
  const auto token = name.substr(std::min(name.size(), name.find('.') + 1), token_letters);
  return token.size() == token_letters && name == unfinished_key(token) ? token : std::string_view();
}

bool is_parquet(std::string_view key) {
  return key.ends_with(".parquet") || key.ends_with(".parq") || key.ends_with(".pq");
}

// What Spark, Dask and shoal leave beside the files.
bool is_sidecar(std::string_view key) {
  const auto name = last_name(key);
  return name == "_SUCCESS" || name == "_metadata" || name == "_common_metadata" || name.starts_with("_written.") ||
         (name.starts_with('.') && name.ends_with(".crc"));
}

bool has_object(const ObjectStore& store, const std::string& key) {
  const ObjectRequest request{.key = key, .limit_bytes = std::ssize(unfinished_text)};
  bool is_there = false;
  store.get({&request, 1}, [&](std::size_t, const Object* object) { is_there = object != nullptr; });
  return is_there;
}

std::vector<std::string> keys_in(const ObjectStore& store) {
  auto objects = store.list(max_table_files);
  if (!objects) {
    fail(Errc::invalid_argument, "cannot write {:?}: it cannot be listed, or holds more than {} files",
         store.name_of(""), max_table_files);
  }
  std::vector<std::string> keys;
  for (auto& object : *objects) keys.push_back(std::move(object.key));
  return keys;
}

bool ends_like_parquet(const ObjectStore& file) {
  const ObjectRequest request{.key = file.folder()->filename(), .offset = -4, .limit_bytes = 4};
  bool does = false;
  file.parent()->get({&request, 1}, [&](std::size_t, const Object* object) {
    does = object != nullptr && std::ranges::equal(object->bytes, std::as_bytes(std::span(std::string_view("PAR1"))));
  });
  return does;
}

// A worker that was killed leaves the file that it was writing.
void remove_leftovers(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (std::error_code ignored; !is_parquet(entry->path().native())) fs::remove(entry->path(), ignored);
  }
}

}  // namespace

NewParquetFolder::NewParquetFolder(const std::string& location, const StoreOptions& options, bool overwrite,
                                   std::int64_t files)
    : target_(ObjectStore::open(location, options)), store_(target_), overwrite_(overwrite), files_(files) {
  if (!target_->folder()) {
    token_ = fmt::format("{:0{}x}", random_word(), token_letters);
    old_keys();
    store_->put(unfinished_key(token_), std::as_bytes(std::span(unfinished_text)));
    return;
  }
  const auto path = real_path(*target_->folder());
  old_keys();
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) fail(Errc::io, "cannot write {:?}: {}", target_->name_of(""), error.message());
  replacement_ = std::make_unique<ReplacementFolder>(path);
  store_ = open_folder_store(replacement_->path());
}

// Throws for what may not be replaced.
std::vector<std::string> NewParquetFolder::old_keys() const {
  const auto refuse_unless = [&](bool is_replaceable, std::string_view what) {
    const auto name = target_->name_of("");
    if (!is_replaceable)
      fail(Errc::invalid_argument, "cannot write {:?}: {} is no Parquet file, and would be lost", name, what);
    if (!overwrite_)
      fail(Errc::invalid_argument, "cannot write {:?}: {} is there already; set overwrite to replace it", name, what);
  };
  std::error_code absent;
  if (const auto path = target_->folder(); path && fs::exists(*path, absent) && !fs::is_directory(*path, absent))
    refuse_unless(ends_like_parquet(*target_), "a file of that name");
  auto keys = keys_in(*target_);
  if (!token_.empty()) std::erase_if(keys, [&](const auto& key) { return key.find(token_) != std::string::npos; });
  const auto foreign = std::ranges::find_if(keys, [](const auto& key) { return !is_parquet(key) && !is_sidecar(key); });
  if (foreign != keys.end()) refuse_unless(false, fmt::format("{:?}", *foreign));
  if (const auto old = std::ranges::find_if(keys, is_parquet); old != keys.end())
    refuse_unless(true, fmt::format("{:?}", *old));
  return keys;
}

void NewParquetFolder::commit() {
  const auto present =
      std::ranges::count_if(keys_in(*store_), [&](const auto& key) { return is_part_of(token_, key); });
  if (present != files_) {
    fail(Errc::io, "cannot write {:?}: the client finds {} of the {} files that the workers wrote there",
         target_->name_of(""), present, files_);
  }
  auto old = old_keys();
  if (replacement_) {
    remove_leftovers(replacement_->path());
    std::error_code absent;
    const bool is_file = fs::is_regular_file(*target_->folder(), absent);
    if (is_file || !replacement_->take_free_place()) replacement_->take_place_of_old();
    return;
  }
  // Even a request that fails may have stored its object.
  is_committed_ = true;
  store_->put(written_key(token_), {});
  store_->erase(old);
  store_->erase(std::array{unfinished_key(token_)});
}

void NewParquetFolder::erase_new_files() const {
  auto keys = keys_in(*store_);
  std::erase_if(keys, [&](const auto& key) { return !is_part_of(token_, key); });
  store_->erase(keys);
}

NewParquetFolder::~NewParquetFolder() {
  if (replacement_ || is_committed_) return;
  // A call that was cancelled still clears up.
  const Supervisor never_stops([] { return false; });
  try {
    erase_new_files();
    store_->erase(std::array{unfinished_key(token_)});
    // A task that is still running has either stored its file by now, or will see that the write is over.
    erase_new_files();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the folder stays marked as unfinished
  }
}

void put_parquet_part(std::span<const std::string> texts, std::int64_t part, std::int64_t files,
                      std::span<const std::byte> bytes) {
  const auto store = ObjectStore::described(texts[0]);
  const auto& token = texts[1];
  const auto key = part_key(part, files, token);
  // A store would make the folder again.
  if (std::error_code absent; store->folder() && !fs::is_directory(*store->folder(), absent))
    fail(Errc::io, "cannot write {:?}: the worker does not see the client's folder", store->name_of(key));
  store->put(key, bytes);
  if (token.empty() || has_object(*store, unfinished_key(token)) || has_object(*store, written_key(token))) return;
  store->erase(std::array{key});
  fail(Errc::io, "cannot write {:?}: the write has failed, or another has replaced it", store->name_of(""));
}

void leave_out_unfinished_writes(FoundFiles& found) {
  struct Writes {
    std::vector<std::string> unwritten;
    std::string written;
    std::int64_t written_ns = 0;
  };
  std::map<std::string, Writes> by_folder;
  const auto folder_of = [](const TableFile& file) {
    const auto name = file.name();
    return name.substr(0, name.rfind('/') + 1);
  };
  for (const auto& file : found.files) {
    const std::string token(unfinished_token(file.key));
    if (token.empty()) continue;
    auto& writes = by_folder[folder_of(file)];
    const ObjectRequest request{.key = file.key.substr(0, file.key.rfind('/') + 1) + written_key(token)};
    file.store->get({&request, 1}, [&](std::size_t, const Object* mark) {
      if (mark == nullptr) return writes.unwritten.push_back(token);
      if (mark->stamp.changed_ns < writes.written_ns) return;
      writes.written = token;
      writes.written_ns = mark->stamp.changed_ns;
    });
  }
  if (by_folder.empty()) return;

  FoundFiles left{.stores = found.stores};
  for (std::size_t index = 0; index < found.files.size(); ++index) {
    const auto name = found.files[index].name();
    const auto is_left_out = [&](const auto& entry) {
      const auto& [folder, writes] = entry;
      if (!name.starts_with(folder)) return false;
      const auto key = std::string_view(name).substr(folder.size());
      if (!writes.written.empty()) return !is_part_of(writes.written, key);
      return std::ranges::any_of(writes.unwritten, [&](const auto& token) { return key.find(token) != key.npos; });
    };
    if (std::ranges::any_of(by_folder, is_left_out)) continue;
    left.files.push_back(found.files[index]);
    left.folders.push_back(found.folders[index]);
  }
  if (left.files.empty()) fail(Errc::io, "cannot read {:?}: its write has not finished", by_folder.begin()->first);
  found = std::move(left);
}

}  // namespace shoal
