#include "storage/objects/object_store.hpp"

#include "core/base/fail.hpp"
#include "core/os/system.hpp"
#include "storage/objects/folder_store.hpp"
#include "storage/objects/names.hpp"
#include "storage/objects/remote_store.hpp"

namespace shoal {
namespace {

// In "file://data/a.zarr" the first name is a folder, as it is for fsspec.
std::string path_in_file_url(std::string_view url) {
  url.remove_prefix(std::string_view("file://").size());
  if (url.starts_with("localhost/")) url.remove_prefix(url.find('/'));
  return percent_decoded(url);
}

std::string with_home_folder(const std::string& path) {
  if (path != "~" && !path.starts_with("~/")) return path;
  const auto home = environment_variable("HOME").value_or("");
  if (home.empty()) fail(Errc::invalid_argument, "cannot find {:?}: HOME is not set", path);
  return home + path.substr(1);
}

// Otherwise an array that is meant for a bucket would go to a folder named "s3:". The rest may hold a password.
void refuse_shortened_url(std::string_view path) {
  for (const std::string_view start : {"s3:/", "https:/", "http:/"}) {
    if (!path.starts_with(start)) continue;
    fail(Errc::invalid_argument,
         "a URL begins with {0}/ and not {0}; give it as text, since pathlib drops one of the slashes", start);
  }
}

}  // namespace

std::optional<std::filesystem::path> path_on_disk(const std::string& location) {
  const auto scheme = scheme_of(location);
  if (!scheme.empty() && scheme != "file") return {};
  if (scheme.empty()) refuse_shortened_url(location);
  const auto text = scheme.empty() ? with_home_folder(location) : path_in_file_url(location);
  if (text.empty() || text.find('\0') != std::string::npos) {
    fail(Errc::invalid_argument, "{:?} is not a path", location);
  }
  std::error_code error;
  std::filesystem::path path;
  for (const auto& name : std::filesystem::absolute(text, error)) {
    if (name == "..") {
      // After a symbolic link, this is the parent of the link's target.
      path = std::filesystem::weakly_canonical(path, error).parent_path();
      if (error) break;
    } else if (!name.empty() && name != ".") {
      path /= name;
    }
  }
  if (error) fail(Errc::io, "cannot find {:?}: {}", text, error.message());
  return path;
}

std::string without_secrets(std::string_view location) {
  const auto scheme = scheme_of(location);
  if (scheme.empty() || scheme == "file") return std::string(location);
  auto rest = location.substr(scheme.size() + 3);
  // A password may hold a slash or a question mark that nobody escaped. A colon comes before it, and no port follows.
  const auto authority = rest.substr(0, rest.find_first_of("/?#"));
  const auto colon = authority.rfind(':');
  const bool is_cut = colon != std::string_view::npos && authority.find('@') == std::string_view::npos &&
                      !authority.ends_with(']') && !count_in(authority.substr(colon + 1));
  rest.remove_prefix((is_cut ? rest : authority).rfind('@') + 1);
  // The key of an object may hold these marks, so in a bucket only "?name=" starts a query.
  const auto query = scheme == "s3" ? rest.find('?') : rest.find_first_of("?#");
  if (scheme != "s3" || rest.find('=', query) != std::string_view::npos) rest = rest.substr(0, query);
  return fmt::format("{}://{}", scheme, rest);
}

std::shared_ptr<ObjectStore> ObjectStore::open(const std::string& location, const StoreOptions& options) {
  if (const auto path = path_on_disk(location)) return open_folder_store(path->string());
  return open_remote_store(resolve_url(location, options));
}

void ObjectStore::put(std::string_view key, std::span<const std::byte> bytes) const {
  const NewObject object{std::string(key), bytes};
  put_all({&object, 1});
}

std::shared_ptr<ObjectStore> ObjectStore::described(const std::string& description) {
  if (description.starts_with('/')) return open_folder_store(description);
  return open_remote_store(described_location(description));
}

}  // namespace shoal
