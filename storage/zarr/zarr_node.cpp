#include "storage/zarr/zarr_node.hpp"

#include "storage/zarr/json_fields.hpp"

namespace shoal {
namespace {

std::string text_of(const Object& object) {
  return {reinterpret_cast<const char*>(object.bytes.data()), object.bytes.size()};
}

}  // namespace

std::vector<std::optional<ZarrNode>> fetch_zarr_nodes(const ObjectStore& store, std::span<const std::string> paths) {
  std::vector<std::optional<ZarrNode>> nodes(paths.size());
  // Asks for the file at each path whose node is `wanted`, and hands `keep` those that are there.
  const auto fetch = [&](const char* file, const auto& wanted, const auto& keep) {
    std::vector<ObjectRequest> requests;
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < paths.size(); ++place) {
      if (!wanted(nodes[place])) continue;
      requests.push_back({.key = paths[place] + file, .limit_bytes = max_json_bytes});
      places.push_back(place);
    }
    if (requests.empty()) return;
    store.get(requests, [&](std::size_t request, const Object* object) {
      if (object != nullptr) keep(nodes[places[request]], *object);
    });
  };
  for (const auto* file : {"zarr.json", ".zarray", ".zgroup"}) {
    fetch(
        file, [](const auto& node) { return !node; },
        [&](auto& node, const Object& object) { node = ZarrNode{file, text_of(object), object.stamp}; });
  }
  fetch(
      ".zattrs", [](const auto& node) { return node && node->file != "zarr.json"; },
      [](auto& node, const Object& object) { node->attributes = text_of(object); });
  return nodes;
}

ZarrNode fetch_zarr_root(const ObjectStore& store) {
  auto root = std::move(fetch_zarr_nodes(store, std::array{std::string()}).front());
  if (root) return std::move(*root);
  std::error_code unknown;
  if (const auto folder = store.folder(); folder && !std::filesystem::exists(*folder, unknown) && !unknown) {
    fail(Errc::io, "cannot open {}: No such file or directory", store.name_of(""));
  }
  fail(Errc::io, "{} is no Zarr array or group: it has no zarr.json, .zarray or .zgroup", store.name_of(""));
}

nlohmann::json parse_stored_json(const ObjectStore& store, std::string_view key, std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Error& error) {
    fail(error.code(), "cannot read {}: {}", store.name_of(key), error.what());
  }
}

bool is_zarr_group(std::string_view file, const nlohmann::json& metadata) {
  return file == ".zgroup" || (file == "zarr.json" && json_fields::field(metadata, "node_type") == "group");
}

std::string layout_text(nlohmann::json metadata) {
  if (metadata.is_object()) metadata.erase("attributes");
  return format_json(metadata);
}

}  // namespace shoal
