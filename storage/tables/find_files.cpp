#include "storage/tables/find_files.hpp"

#include "storage/objects/folder_store.hpp"
#include "storage/objects/names.hpp"
#include "storage/tables/parallel_reads.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>

namespace shoal {
namespace {

namespace fs = std::filesystem;

// The files of one location, by their keys in a store.
struct Listed {
  std::shared_ptr<ObjectStore> store;
  std::vector<ListedObject> objects{};
};

bool is_hidden(std::string_view name) { return name.starts_with('_') || name.starts_with('.'); }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// A pattern that matches a folder matches what is in it too. Only a name that spells out its first letter is hidden
// and matches.
bool matches(std::string_view pattern, std::string_view key) {
  if (key.empty()) return pattern.empty();
  const auto whole_pattern = pattern;
  const auto whole_key = key;
  const std::string wanted(take_until(pattern, '/'));
  const std::string name(take_until(key, '/'));
  if (wanted == "**" && matches(pattern, whole_key)) return true;
  if (is_hidden(name) && !is_hidden(wanted)) return false;
  if (wanted == "**") return !key.empty() && matches(whole_pattern, key);
  return (wanted.empty() || fnmatch(wanted.c_str(), name.c_str(), 0) == 0) && matches(pattern, key);
}

std::vector<ListedObject> everything_in(const ObjectStore& store) {
  auto objects = store.list(max_table_files);
  if (objects) return std::move(*objects);
  fail(Errc::invalid_argument, "cannot list {:?}: it has more than {} files, or its server gives no listing",
       store.name_of(""), max_table_files);
}

std::optional<ListedObject> one_file(const ObjectStore& store, const std::string& key) {
  const ObjectRequest request{key, 0, 1, 1};
  std::optional<ListedObject> found;
  store.get({&request, 1}, [&](std::size_t, const Object* object) {
    if (object != nullptr) found = {key, object->stamp};
  });
  return found;
}

// Enters only the folders that the pattern can match, since the others may be vast or unreadable.
void add_matches_on_disk(Listed& listed, const std::string& prefix, std::string_view pattern) {
  const auto folder = listed.store->below(prefix);
  const std::string wanted(take_until(pattern, '/'));
  if (wanted.empty() || wanted == "**") {
    for (auto& [key, stamp] : everything_in(*folder)) listed.objects.push_back({prefix + key, stamp});
    return;
  }
  std::error_code error;
  for (fs::directory_iterator entry(*folder->folder(), error), end; !error && entry != end; entry.increment(error)) {
    const auto name = entry->path().filename().string();
    if (!matches(wanted, name)) continue;
    if (std::error_code unknown; entry->is_directory(unknown)) {
      add_matches_on_disk(listed, prefix + name + "/", pattern);
    } else if (auto file = pattern.empty() ? one_file(*listed.store, prefix + name) : std::nullopt) {
      listed.objects.push_back(std::move(*file));
    }
  }
  if (error && error != std::errc::no_such_file_or_directory)
    fail(Errc::io, "cannot list {:?}: {}", folder->name_of(""), error.message());
}

Listed list_glob(const std::string& location, std::size_t first_wildcard, const StoreOptions& options) {
  const auto cut = location.rfind('/', first_wildcard) + 1;
  const auto pattern = trimmed(std::string_view(location).substr(cut), "/");
  Listed listed{ObjectStore::open(cut == 0 ? "." : location.substr(0, cut), options)};
  if (listed.store->folder()) {
    add_matches_on_disk(listed, "", pattern);
  } else {
    listed.objects = everything_in(*listed.store);
  }
  std::erase_if(listed.objects, [&](const ListedObject& object) { return !matches(pattern, object.key); });
  if (listed.objects.empty()) fail(Errc::io, "no file matches {:?}", without_secrets(location));
  return listed;
}

Listed list_location(const std::string& location, const StoreOptions& options) {
  const auto path = path_on_disk(location);
  const bool is_web = scheme_of(location).starts_with("http");
  std::error_code absent;
  if (const auto wildcard = location.find_first_of("*?[");
      wildcard != std::string::npos && !is_web && !(path && fs::exists(*path, absent))) {
    return list_glob(location, wildcard, options);
  }

  Listed listed{ObjectStore::open(location, options)};
  const auto name = listed.store->name_of("");
  const bool is_folder = path && fs::is_directory(*path, absent);
  // In a bucket, only a listing tells a folder from an object.
  if (is_folder) listed.objects = everything_in(*listed.store);
  if (!path) listed.objects = listed.store->list(max_table_files).value_or(std::vector<ListedObject>());
  if (is_folder || !listed.objects.empty()) {
    std::erase_if(listed.objects, [](const ListedObject& object) { return !matches("", object.key); });
    if (listed.objects.empty()) fail(Errc::io, "cannot read {:?}: the folder has no files", name);
    return listed;
  }

  const auto parent = listed.store->parent();
  const auto key = name.substr(name.rfind('/') + 1);
  auto file = parent ? one_file(*parent, is_web ? percent_decoded(key) : key) : std::nullopt;
  if (!file) fail(Errc::io, "cannot read {:?}: there is no such file{}", name, is_web ? "" : " or folder");
  return {parent, {std::move(*file)}};
}

}  // namespace

bool naturally_less(std::string_view a, std::string_view b) {
  const auto take_number = [](std::string_view& rest) {
    auto digits = rest.substr(0, std::ranges::find_if_not(rest, is_digit) - rest.begin());
    rest.remove_prefix(digits.size());
    while (digits.starts_with('0')) digits.remove_prefix(1);
    return std::pair(digits.size(), digits);
  };
  auto left = a;
  auto right = b;
  while (!left.empty() && !right.empty()) {
    if (is_digit(left[0]) && is_digit(right[0])) {
      if (const auto order = take_number(left) <=> take_number(right); order != 0) return order < 0;
    } else if (left[0] != right[0]) {
      return left < right;
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.empty() && right.empty() ? a < b : left.empty();
}

FoundFiles find_files(std::span<const fs::path> locations, const StoreOptions& options) {
  if (locations.empty()) fail(Errc::invalid_argument, "there is nothing to read: the list of paths is empty");
  std::vector<Listed> lists(locations.size());
  read_in_parallel(std::ssize(lists), [&](std::int64_t index) {
    lists[index] = list_location(locations[index].string(), options);
    std::ranges::sort(lists[index].objects, naturally_less, &ListedObject::key);
  });

  FoundFiles found;
  std::map<std::string, std::size_t> numbers;
  const auto disk = open_folder_store("/");
  for (const auto& [own_store, objects] : lists) {
    // Files on disk share one store, so that a long list of paths does not make every task's routine long.
    const auto folder = own_store->folder();
    const auto store = folder ? disk : own_store;
    const auto [entry, is_new] = numbers.try_emplace(store->description(), numbers.size());
    if (is_new) found.stores.push_back(entry->first);
    for (const auto& [key, stamp] : objects) {
      found.files.push_back(
          {store, folder ? own_store->name_of(key).substr(1) : key, stamp.version, stamp.size_bytes, entry->second});
      found.folders.push_back(key.substr(0, key.rfind('/') + 1));
    }
    if (found.files.size() > max_table_files)
      fail(Errc::invalid_argument, "a table may have at most {} files", max_table_files);
  }
  return found;
}

}  // namespace shoal
