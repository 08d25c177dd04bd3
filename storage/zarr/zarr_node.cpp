#include "storage/zarr/zarr_node.hpp"

#include "storage/base/stamped_file.hpp"
#include "storage/zarr/json_fields.hpp"

namespace shoal {
namespace {

std::string text_of(const Object& object) {
  return {reinterpret_cast<const char*>(object.bytes.data()), object.bytes.size()};
}

std::string_view advice_for(FileFormat format) {
  switch (format) {
    case FileFormat::npy:
      return "it is a .npy file";
    case FileFormat::zip:
      return "it is a zip file, so unpack it first, or open it as .npz";
    case FileFormat::netcdf_classic:
      return "it is a NetCDF file";
    case FileFormat::hdf5:
      return "it is an HDF5 or NetCDF file";
    case FileFormat::unknown:
      break;
  }
  return "it is a file, and not a folder";
}

}  // namespace

std::vector<std::optional<ZarrNode>> fetch_zarr_nodes(const ObjectStore& store, std::span<const std::string> paths) {
  std::vector<std::optional<ZarrNode>> nodes(paths.size());
  // A bucket that may not be listed denies access to a key that is absent.
  std::exception_ptr denial;
  for (const std::string file : {"zarr.json", ".zarray", ".zgroup", ".zattrs"}) {
    const bool is_attributes = file == ".zattrs";
    std::vector<ObjectRequest> requests;
    std::vector<std::optional<ZarrNode>*> asked;
    for (std::size_t place = 0; place < paths.size(); ++place) {
      auto& node = nodes[place];
      if (is_attributes ? !node || node->file == "zarr.json" : node.has_value()) continue;
      requests.push_back({.key = paths[place] + file, .limit_bytes = max_json_bytes});
      asked.push_back(&node);
    }
    try {
      store.get(requests, [&](std::size_t request, const Object* object) {
        if (object == nullptr) return;
        if (is_attributes) {
          asked[request]->value().attributes = text_of(*object);
        } else {
          *asked[request] = ZarrNode{file, text_of(*object), object->stamp};
        }
      });
    } catch (const Error& error) {
      const bool may_be_absent = paths.size() == 1 && !store.folder() && (denial || !is_attributes);
      if (error.code() != Errc::permission_denied || !may_be_absent) throw;
      if (!denial) denial = std::current_exception();
    }
  }
  if (denial && !nodes.front()) std::rethrow_exception(denial);
  return nodes;
}

ZarrNode fetch_zarr_root(const ObjectStore& store) {
  auto root = std::move(fetch_zarr_nodes(store, std::array{std::string()}).front());
  if (root) return std::move(*root);
  std::error_code unknown;
  if (const auto folder = store.folder(); folder && !std::filesystem::exists(*folder, unknown) && !unknown) {
    fail(Errc::io, "cannot open {}: No such file or directory", store.name_of(""));
  }
  if (const auto path = store.folder(); path && std::filesystem::is_regular_file(*path, unknown)) {
    fail(Errc::io, "{} is no Zarr array or group: {}", store.name_of(""), advice_for(StampedFile(*path).format()));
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
