#include "storage/zarr/node_documents.hpp"

#include "core/base/fail.hpp"
#include "storage/zarr/json_text.hpp"
#include "storage/zarr/zarr_node.hpp"

namespace shoal {
namespace {

using nlohmann::json;

using Texts = std::vector<std::optional<std::string>>;

Texts read_texts(const ObjectStore& store, std::initializer_list<const char*> keys) {
  std::vector<ObjectRequest> requests;
  for (const auto* key : keys) requests.push_back({.key = key, .limit_bytes = max_json_bytes});
  Texts texts(requests.size());
  store.get(requests, [&](std::size_t index, const Object* object) {
    if (object != nullptr)
      texts[index].emplace(reinterpret_cast<const char*>(object->bytes.data()), object->bytes.size());
  });
  return texts;
}

json parse_document(const ObjectStore& store, const char* key, const std::string& text) {
  auto document = parse_stored_json(store, key, text);
  if (!document.is_object())
    fail(Errc::invalid_argument, "cannot read {:?}: it is not a JSON object", store.name_of(key));
  return document;
}

void write_document(const ObjectStore& store, const char* key, const json& document) {
  const auto text = format_json(document);
  if (std::ssize(text) > max_json_bytes) {
    fail(Errc::invalid_argument, "cannot write {:?}: it would have {} bytes, and the limit is {}", store.name_of(key),
         text.size(), max_json_bytes);
  }
  store.put(key, std::as_bytes(std::span(text)));
}

json inline_consolidated(json entries) {
  return {{"kind", "inline"}, {"must_understand", false}, {"metadata", std::move(entries)}};
}

std::optional<json> entries_in(const json& consolidated) {
  const auto entries = consolidated.find("metadata");
  if (entries == consolidated.end() || !entries->is_object()) return {};
  return std::make_optional(*entries);
}

}  // namespace

// Unlike fetch_zarr_nodes, this takes one round trip where there is no node, and never takes a denial for an absence.
NodeDocuments NodeDocuments::read(const ObjectStore& store) {
  const auto texts = read_texts(store, {"zarr.json", ".zarray", ".zgroup", ".zattrs"});
  NodeDocuments node;
  if (texts[0]) {
    node.format = 3;
    node.metadata = parse_document(store, "zarr.json", *texts[0]);
    const auto& type = node.metadata["node_type"];
    node.is_array = type == "array";
    if (!node.is_array && type != "group") {
      fail(Errc::invalid_argument, "cannot read {:?}: its node_type is neither array nor group",
           store.name_of("zarr.json"));
    }
  } else if (texts[1] || texts[2]) {
    node.format = 2;
    node.is_array = texts[1].has_value();
    node.metadata = parse_document(store, node.metadata_key(), *texts[node.is_array ? 1 : 2]);
    if (texts[3]) node.attributes = parse_document(store, ".zattrs", *texts[3]);
  }
  return node;
}

NodeDocuments NodeDocuments::new_group(int format) {
  NodeDocuments group;
  group.format = format;
  group.metadata["zarr_format"] = format;
  if (format == 3) {
    group.metadata["node_type"] = "group";
    group.metadata["attributes"] = json::object();
  }
  return group;
}

void NodeDocuments::write(const ObjectStore& store) const {
  if (format == 2) write_document(store, ".zattrs", attributes);
  write_document(store, metadata_key(), metadata);
}

json NodeDocuments::entries_at(const std::string& path) const {
  auto entries = json::object();
  if (format == 3) {
    auto& entry = entries[path] = metadata;
    // The list is flat. This tells zarr-python that it names all the members of the inner group too.
    if (is_group()) entry["consolidated_metadata"] = inline_consolidated(json::object());
  } else {
    const auto prefix = path.empty() ? path : path + "/";
    entries[prefix + metadata_key()] = metadata;
    entries[prefix + ".zattrs"] = attributes;
  }
  return entries;
}

std::optional<json> read_consolidated(const ObjectStore& store, const NodeDocuments& group) {
  if (group.format == 3) {
    const auto consolidated = group.metadata.find("consolidated_metadata");
    return consolidated == group.metadata.end() ? std::nullopt : entries_in(*consolidated);
  }
  const auto text = read_texts(store, {".zmetadata"})[0];
  return text ? entries_in(parse_document(store, ".zmetadata", *text)) : std::nullopt;
}

void write_consolidated(const ObjectStore& store, NodeDocuments group, json entries) {
  if (group.format == 3) {
    group.metadata["consolidated_metadata"] = inline_consolidated(std::move(entries));
    group.write(store);
  } else {
    entries.update(group.entries_at(""));
    write_document(store, ".zmetadata", {{"zarr_consolidated_format", 1}, {"metadata", std::move(entries)}});
  }
}

}  // namespace shoal
