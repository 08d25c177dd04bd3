#include "storage/zarr/enclosing_groups.hpp"

#include "core/base/fail.hpp"
#include "storage/zarr/group_lock.hpp"
#include "storage/zarr/json_text.hpp"
#include "storage/zarr/node_documents.hpp"

#include <algorithm>
#include <ranges>

namespace shoal {
namespace {

using nlohmann::json;

// Nothing if this user may not look there, as when credentials cover only a part of a bucket.
std::optional<NodeDocuments> read_if_allowed(const ObjectStore& store) {
  try {
    return NodeDocuments::read(store);
  } catch (const Error& error) {
    if (error.code() != Errc::permission_denied) throw;
    return {};
  }
}

std::string path_from(const ObjectStore& group, const ObjectStore& node) {
  const auto above = group.name_of("");
  return node.name_of("").substr(above.size() + (above.ends_with('/') ? 0 : 1));
}

// Removes the entries of the node at this path and of all below it, and returns them.
json take_entries(json& entries, const std::string& path) {
  auto taken = json::object();
  auto& all = entries.get_ref<json::object_t&>();
  for (auto entry = all.lower_bound(path); entry != all.end() && entry->first.starts_with(path);) {
    if (entry->first.size() == path.size() || entry->first[path.size()] == '/') {
      taken[entry->first] = std::move(entry->second);
      entry = all.erase(entry);
    } else {
      ++entry;
    }
  }
  return taken;
}

// Lets `edit` change the group's consolidated metadata, if it has any. That returns whether it did.
void edit_consolidated(const ObjectStore& store, const std::function<bool(json& entries)>& edit) {
  const GroupLock lock(store);
  auto group = NodeDocuments::read(store);
  if (!group.is_group()) return;
  auto entries = read_consolidated(store, group);
  if (entries && edit(*entries)) write_consolidated(store, std::move(group), std::move(*entries));
}

// NaN is not equal to itself, but its text is.
bool is_same(const json& a, const json& b) { return format_json(a) == format_json(b); }

}  // namespace

EnclosingGroups::EnclosingGroups(std::shared_ptr<ObjectStore> node) : node_(std::move(node)) {
  for (auto store = node_->parent(); store; store = store->parent()) {
    const auto above = read_if_allowed(*store);
    if (!above) break;
    if (format_ != 0 && (!above->is_group() || above->format != format_)) break;
    if (above->is_array) {
      fail(Errc::invalid_argument, "cannot write {:?}: it would lie inside the array {:?}", node_->name_of(""),
           store->name_of(""));
    }
    format_ = above->format;
    levels_.push_back({store, format_ == 0});
  }
  if (format_ == 0) levels_.clear();
}

int EnclosingGroups::format_for(std::optional<int> asked) const {
  const auto format = asked.value_or(levels_.empty() ? 3 : format_);
  if (format != 2 && format != 3) {
    fail(Errc::invalid_argument, "cannot write {:?}: the format must be 2 or 3, not {}", node_->name_of(""), format);
  }
  if (!levels_.empty() && format != format_) {
    fail(Errc::invalid_argument, "cannot write {:?} in format {}: the group that holds it has format {}",
         node_->name_of(""), format, format_);
  }
  return format;
}

void EnclosingGroups::make_missing() const {
  for (const auto& level : std::views::reverse(levels_)) {
    if (!level.is_missing) continue;
    const GroupLock lock(*level.store);
    if (NodeDocuments::read(*level.store).format == 0) NodeDocuments::new_group(format_).write(*level.store);
  }
}

void EnclosingGroups::unlist_unless(const NodeDocuments& successor) const {
  for (const auto& level : levels_) {
    const auto path = path_from(*level.store, *node_);
    edit_consolidated(*level.store, [&](json& entries) {
      const auto taken = take_entries(entries, path);
      return !taken.empty() && (successor.format == 0 || !is_same(taken, successor.entries_at(path)));
    });
  }
}

void EnclosingGroups::list() const {
  for (auto level = levels_.begin(); level != levels_.end(); ++level) {
    edit_consolidated(*level->store, [&](json& entries) {
      const auto before = format_json(entries);
      const auto add = [&](const ObjectStore& store) {
        const auto node = NodeDocuments::read(store);
        const auto path = path_from(*level->store, store);
        if (!node.is_group()) take_entries(entries, path);
        if (node.format == format_) entries.update(node.entries_at(path));
        return node.format == format_;
      };
      // From the top down, because zarr-python fails on an entry whose group has none.
      const auto add_level = [&](const Level& between) { return add(*between.store); };
      if (std::all_of(std::make_reverse_iterator(level), levels_.rend(), add_level)) add(*node_);
      return format_json(entries) != before;
    });
  }
}

}  // namespace shoal
