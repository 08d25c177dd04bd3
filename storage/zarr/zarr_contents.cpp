#include "storage/zarr/json_fields.hpp"
#include "storage/zarr/zarr.hpp"
#include "storage/zarr/zarr_array.hpp"
#include "storage/zarr/zarr_node.hpp"

#include <utility>

namespace shoal {
namespace {

using namespace json_fields;

// These also end a walk through links that lead in a circle.
constexpr std::size_t max_folders = 100'000;
constexpr int max_group_depth = 64;
// So many folders' metadata is in memory at once.
constexpr std::size_t batch_folders = 32;

std::string attributes_text(const Json& attributes) { return attributes.is_object() ? format_json(attributes) : "{}"; }

void add_codec_names(const Json& codecs, std::string_view name_field, std::vector<std::string>& names) {
  // A loop visits nothing of a null, and the value itself if that is no list.
  for (const auto& codec : codecs) {
    add_codec_names(field(field(codec, "configuration"), "codecs"), name_field, names);
    names.push_back(name_in(codec, name_field));
  }
}

// What can be told of an array even if shoal cannot read it.
ArrayInfo outline_of(const Json& metadata) {
  const auto lengths = [](const Json& list) -> Shape { return lengths_in(list).value_or(Dims()); };
  ArrayInfo array;
  array.shape = lengths(field(metadata, "shape"));
  const bool is_format_2 = field(metadata, "zarr_format") == 2;
  const auto& dtype = field(metadata, is_format_2 ? "dtype" : "data_type");
  array.dtype = name_in(dtype).empty() ? shown(dtype) : name_in(dtype);
  if (is_format_2) {
    array.chunks = lengths(field(metadata, "chunks"));
    add_codec_names(field(metadata, "filters"), "id", array.codecs);
    if (const auto& last = field(metadata, "compressor"); !last.is_null()) array.codecs.push_back(name_in(last, "id"));
  } else {
    array.chunks = lengths(field(field(field(metadata, "chunk_grid"), "configuration"), "chunk_shape"));
    add_codec_names(field(metadata, "codecs"), "name", array.codecs);
  }
  return array;
}

ArrayInfo describe_array(const Json& metadata, const Json& attributes) {
  auto described = outline_of(metadata);
  try {
    auto array = zarr_array_from(metadata, attributes);
    described.dtype = to_string(array.dtype);
    if (array.codecs.sharding) described.shards = std::exchange(described.chunks, array.codecs.sharding->chunk);
    described.dimension_names = std::move(array.dimension_names);
    described.attributes = std::move(array.attributes);
  } catch (const Error& error) {
    described.problem = error.what();
    // A reader of the whole group needs these of every array, such as one of labels.
    auto rest = attributes;
    const auto& names =
        rest.contains("_ARRAY_DIMENSIONS") ? rest["_ARRAY_DIMENSIONS"] : field(metadata, "dimension_names");
    for (const auto& name : names) described.dimension_names.push_back(name_in(name));
    if (rest.is_object()) rest.erase("_ARRAY_DIMENSIONS");
    described.attributes = attributes_text(rest);
  }
  return described;
}

// Returns whether it is a group.
bool add_node(Contents& contents, std::string name, std::string_view file, const Json& metadata, const Json& zattrs) {
  const auto& attributes = file == "zarr.json" ? field(metadata, "attributes") : zattrs;
  if (is_zarr_group(file, metadata)) {
    contents.groups.push_back({std::move(name), attributes_text(attributes)});
    return true;
  }
  contents.arrays.push_back(describe_array(metadata, attributes));
  contents.arrays.back().name = std::move(name);
  return false;
}

class GroupWalk {
 public:
  GroupWalk(const ObjectStore& store, Contents& contents) : store_(store), contents_(contents) {}

  // `path` is empty, or ends with a slash. Returns false if the store gives no listing.
  bool add_members(const std::string& path, int depth) {
    auto paths = path.empty() ? store_.list_folders() : store_.below(without_slash(path))->list_folders();
    if (!paths) return false;
    // Such a folder holds an array that shoal is still writing.
    std::erase_if(*paths, [](const std::string& name) { return name.starts_with(".shoal-"); });
    folders_ += paths->size();
    if (folders_ > max_folders || depth > max_group_depth) {
      fail(Errc::invalid_argument, "{} has more than the limit of {} folders, or of {} levels of groups",
           store_.name_of(""), max_folders, max_group_depth);
    }
    for (auto& name : *paths) name = fmt::format("{}{}/", path, name);

    std::vector<std::string> groups;
    for (std::size_t first = 0; first < paths->size(); first += batch_folders) {
      const auto batch = std::span(*paths).subspan(first, std::min(batch_folders, paths->size() - first));
      const auto nodes = fetch_zarr_nodes(store_, batch);
      for (std::size_t place = 0; place < batch.size(); ++place) {
        if (nodes[place] && add_member(batch[place], *nodes[place])) groups.push_back(batch[place]);
      }
    }
    for (const auto& group : groups) {
      if (!add_members(group, depth + 1)) fail(Errc::io, "cannot list {}", store_.name_of(without_slash(group)));
    }
    return true;
  }

 private:
  static std::string without_slash(const std::string& path) { return path.substr(0, path.size() - 1); }

  bool add_member(const std::string& path, const ZarrNode& node) {
    try {
      return add_node(contents_, without_slash(path), node.file,
                      parse_stored_json(store_, path + node.file, node.metadata),
                      parse_stored_json(store_, path + ".zattrs", node.attributes));
    } catch (const Error& error) {
      contents_.arrays.push_back({.name = without_slash(path), .problem = error.what()});
      return false;
    }
  }

  const ObjectStore& store_;
  Contents& contents_;
  std::size_t folders_ = 0;
};

bool add_consolidated_3(const Json& root, Contents& contents) {
  const auto& members = field(field(root, "consolidated_metadata"), "metadata");
  if (!members.is_object()) return false;
  for (auto member = members.begin(); member != members.end(); ++member) {
    add_node(contents, member.key(), "zarr.json", *member, {});
  }
  return true;
}

bool add_consolidated_2(const ObjectStore& store, Contents& contents) {
  Json consolidated;
  const std::array requests{ObjectRequest{.key = ".zmetadata", .limit_bytes = max_json_bytes}};
  store.get(requests, [&](std::size_t /*request*/, const Object* object) {
    if (object == nullptr) return;
    const std::string_view text(reinterpret_cast<const char*>(object->bytes.data()), object->bytes.size());
    consolidated = parse_stored_json(store, requests[0].key, text);
  });
  const auto& files = field(consolidated, "metadata");
  if (!files.is_object()) return false;
  for (auto file = files.begin(); file != files.end(); ++file) {
    const auto slash = file.key().rfind('/');
    if (slash == std::string::npos) continue;
    const auto name = file.key().substr(0, slash);
    const auto kind = file.key().substr(slash + 1);
    if (kind == ".zarray" || kind == ".zgroup") add_node(contents, name, kind, *file, field(files, name + "/.zattrs"));
  }
  return true;
}

}  // namespace

Contents zarr_contents(const ObjectStore& store, const ZarrNode& root) {
  const bool is_format_3 = root.file == "zarr.json";
  Contents contents{.format = is_format_3 ? "Zarr 3" : "Zarr 2"};
  const auto metadata = parse_stored_json(store, root.file, root.metadata);
  if (!add_node(contents, "", root.file, metadata, parse_stored_json(store, ".zattrs", root.attributes)))
    return contents;

  // Consolidated metadata may be out of date, so a listing comes first.
  if (!GroupWalk(store, contents).add_members("", 0) &&
      !(is_format_3 ? add_consolidated_3(metadata, contents) : add_consolidated_2(store, contents))) {
    fail(Errc::invalid_argument,
         "{} is a Zarr group whose arrays cannot be found: it has no consolidated metadata, and its store gives no "
         "listings. Add an array's name to the location",
         store.name_of(""));
  }
  std::ranges::sort(contents.groups, {}, &GroupInfo::name);
  std::ranges::sort(contents.arrays, {}, &ArrayInfo::name);
  return contents;
}

Contents inspect_zarr(const std::string& location, const StoreOptions& options) {
  const auto store = ObjectStore::open(location, options);
  return zarr_contents(*store, fetch_zarr_root(*store));
}

}  // namespace shoal
