#include "storage/zarr/write_group.hpp"

#include "core/base/fail.hpp"
#include "storage/zarr/enclosing_groups.hpp"
#include "storage/zarr/group_lock.hpp"
#include "storage/zarr/json_text.hpp"
#include "storage/zarr/node_documents.hpp"

#include <algorithm>

namespace shoal {
namespace {

using nlohmann::json;

constexpr std::int64_t max_consolidated_nodes = 100'000;
constexpr std::int64_t max_consolidated_depth = 32;

json parse_attributes(const ObjectStore& store, const std::string& text) {
  try {
    auto attributes = parse_json(text);
    if (!attributes.is_object()) fail(Errc::invalid_argument, "they are not a JSON object");
    return attributes;
  } catch (const Error& error) {
    fail(error.code(), "cannot write the attributes of {:?}: {}", store.name_of(""), error.what());
  }
}

// The entries of all that is below a group.
json collect_entries(const ObjectStore& root, int format) {
  auto entries = json::object();
  std::int64_t node_count = 0;
  for (std::vector<std::string> prefixes{""}; !prefixes.empty();) {
    const auto prefix = std::move(prefixes.back());
    prefixes.pop_back();
    const auto names = root.below(prefix)->list_folders();
    if (!names) fail(Errc::invalid_argument, "cannot consolidate {:?}: its store gives no listings", root.name_of(""));
    for (const auto& name : *names) {
      const auto path = prefix + name;
      const auto node = NodeDocuments::read(*root.below(path));
      if (node.format != format) continue;
      if (++node_count > max_consolidated_nodes || std::ranges::count(path, '/') >= max_consolidated_depth) {
        fail(Errc::invalid_argument, "cannot consolidate {:?}: the limits are {} arrays and groups, in {} levels",
             root.name_of(""), max_consolidated_nodes, max_consolidated_depth);
      }
      entries.update(node.entries_at(path));
      if (node.is_group()) prefixes.push_back(path + "/");
    }
  }
  return entries;
}

NodeDocuments old_or_new_group(const ObjectStore& store, const EnclosingGroups& above, std::optional<int> format) {
  auto old = NodeDocuments::read(store);
  if (old.format == 0) return NodeDocuments::new_group(above.format_for(format));
  if (old.is_array) fail(Errc::invalid_argument, "cannot write the group {:?}: an array is there", store.name_of(""));
  if (format && *format != old.format) {
    fail(Errc::invalid_argument, "cannot write the group {:?} in format {}: it has format {}", store.name_of(""),
         *format, old.format);
  }
  return old;
}

}  // namespace

void write_group(const std::shared_ptr<ObjectStore>& store, std::optional<int> format,
                 const std::optional<std::string>& attributes, bool consolidate) {
  json given = attributes ? parse_attributes(*store, *attributes) : json();
  const EnclosingGroups above(store);
  old_or_new_group(*store, above, format);  // any refusal comes before the first change
  above.make_missing();
  {
    const GroupLock lock(*store);
    auto group = old_or_new_group(*store, above, format);
    if (attributes) (group.format == 3 ? group.metadata["attributes"] : group.attributes) = std::move(given);
    auto entries =
        consolidate ? std::make_optional(collect_entries(*store, group.format)) : read_consolidated(*store, group);
    // In format 3 the consolidated metadata is a part of the group's own.
    if (!entries || group.format == 2) group.write(*store);
    if (entries) write_consolidated(*store, std::move(group), std::move(*entries));
  }
  above.list();
}

}  // namespace shoal
