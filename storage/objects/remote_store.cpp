#include "storage/objects/remote_store.hpp"

#include "storage/objects/http_exchange.hpp"
#include "storage/objects/names.hpp"
#include "storage/objects/s3_xml.hpp"

#include <mutex>
#include <set>
#include <thread>

namespace shoal {
namespace {

constexpr std::int64_t max_put_bytes = std::int64_t{5} << 30;  // S3's limit for one request
constexpr std::int64_t max_page_bytes = 32 << 20;
constexpr std::size_t max_entries_in_folder = 1'000'000;
// S3 gives pages without keys where many objects have been deleted.
constexpr int max_empty_pages = 10'000;
constexpr std::size_t max_keys_erased_singly = 16;      // so many requests are in flight together
constexpr std::size_t max_keys_erased_together = 1000;  // S3's limit
constexpr std::int64_t second_ns = 1'000'000'000;
// An array whose metadata is this old is taken for an archive, which nobody has written to in the last second.
constexpr std::int64_t archive_age_ns = 3600 * second_ns;

// What a store shares with those above and below it, so that they learn a bucket's region once.
struct SharedSite {
  const Site first;
  std::mutex mutex{};
  std::string region = first.region;
};

std::string joined(std::string_view prefix, std::string_view key) {
  return fmt::format("{}{}{}", prefix, prefix.empty() || key.empty() ? "" : "/", key);
}

// A bucket that is not there holds no absent chunks.
bool is_absent(const RemoteResponse& response) {
  return response.status() == 404 && parse_s3_error(response.body()).code != "NoSuchBucket";
}

class RemoteStore final : public ObjectStore {
 public:
  RemoteStore(std::shared_ptr<SharedSite> site, std::string prefix)
      : site_(std::move(site)), prefix_(std::move(prefix)) {}

  std::string description() const override { return describe({current_site(), prefix_}); }
  std::string name_of(std::string_view key) const override {
    return joined(is_bucket() ? "s3://" + site_->first.bucket : site_->first.endpoint, place_of(key));
  }
  std::shared_ptr<ObjectStore> below(std::string_view prefix) const override {
    prefix = trimmed(prefix, "/");
    if (!prefix.empty()) require_key(prefix, name_of(""));
    return std::make_shared<RemoteStore>(site_, place_of(prefix));
  }
  std::shared_ptr<ObjectStore> parent() const override {
    if (prefix_.empty()) return nullptr;
    const auto slash = prefix_.rfind('/');
    return std::make_shared<RemoteStore>(site_, prefix_.substr(0, slash == std::string::npos ? 0 : slash));
  }

  void get(std::span<const ObjectRequest> requests, const Take& take) const override {
    const auto make = [&](std::size_t index) {
      auto request = request_for(HttpMethod::get, requests[index].key);
      request.part = requests[index];
      return request;
    };
    exchange(requests.size(), make,
             [&](std::size_t index, const RemoteRequest& request, const RemoteResponse& response) {
               if (is_absent(response)) return take(index, nullptr);
               const auto status = response.status();
               if (status != 200 && status != 203 && status != 206) fail_on_status(site_->first, request, response);
               const Object object{std::as_bytes(std::span(response.body())), response.stamp()};
               take(index, &object);
             });
  }

  void put_all(std::span<const NewObject> objects) const override {
    const auto make = [&](std::size_t index) {
      const auto& [key, bytes] = objects[index];
      require_bucket(key);
      auto request = request_for(HttpMethod::put, key);
      if (std::ssize(bytes) > max_put_bytes) refuse_large_object(fmt::format("{:?}", request.name), max_put_bytes);
      request.body = bytes;
      return request;
    };
    exchange(objects.size(), make, [&](std::size_t, const RemoteRequest& request, const RemoteResponse& response) {
      if (!response.is_success()) fail_on_status(site_->first, request, response);
    });
  }

  void erase(std::span<const std::string> keys) const override {
    require_bucket("");
    while (keys.size() > max_keys_erased_singly) {
      const auto batch = keys.first(std::min(keys.size(), max_keys_erased_together));
      if (!erase_together(batch)) break;
      keys = keys.subspan(batch.size());
    }
    const auto make = [&](std::size_t index) { return request_for(HttpMethod::erase, keys[index]); };
    exchange(keys.size(), make, [&](std::size_t, const RemoteRequest& request, const RemoteResponse& response) {
      if (!response.is_success() && !is_absent(response)) fail_on_status(site_->first, request, response);
    });
  }

  std::optional<std::vector<ListedObject>> list(std::size_t limit) const override {
    std::vector<ListedObject> objects;
    const bool is_whole = visit_pages(/*by_folder=*/false, [&](ListingPage& page) {
      for (auto& object : page.objects) {
        // Some tools mark a folder with an empty object whose key ends in a slash.
        object.key = inside(object.key);
        if (is_key(object.key)) objects.push_back(std::move(object));
      }
      return objects.size() <= limit;
    });
    return is_whole ? std::optional(std::move(objects)) : std::nullopt;
  }

  std::optional<std::vector<std::string>> list_folders() const override {
    std::set<std::string> names;
    std::size_t entries = 0;
    const bool is_whole = visit_pages(/*by_folder=*/true, [&](const ListingPage& page) {
      for (const auto& folder : page.folders) {
        const auto name = inside(folder);
        if (name.ends_with('/') && is_key(name.substr(0, name.size() - 1)))
          names.insert(name.substr(0, name.size() - 1));
      }
      entries += page.folders.size() + page.objects.size();
      if (entries <= max_entries_in_folder) return true;
      fail(Errc::invalid_argument, "cannot list {:?}: it has more than {} entries", name_of(""), max_entries_in_folder);
    });
    return is_whole ? std::optional(std::vector(names.begin(), names.end())) : std::nullopt;
  }

  // A server tells its time in whole seconds, so this waits until it tells another, or for a second.
  std::int64_t mark_time(std::int64_t known_change_ns) const override {
    const auto mark = server_time_ns();
    // With keys for a bucket, this program may have written a region of an old array just now.
    const bool is_only_read = !is_bucket() || site_->first.user.empty();
    if (is_only_read && known_change_ns > 0 && mark - known_change_ns > archive_age_ns) return mark - second_ns;
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    do {
      std::this_thread::sleep_until(std::min(end, std::chrono::steady_clock::now() + std::chrono::milliseconds(100)));
    } while (std::chrono::steady_clock::now() < end && server_time_ns() <= mark);
    return mark;
  }

 private:
  bool is_bucket() const { return site_->first.is_bucket(); }

  void require_bucket(std::string_view key) const {
    if (!is_bucket())
      fail(Errc::invalid_argument, "cannot write {:?}: only paths and s3:// can be written", name_of(key));
  }

  Site current_site() const {
    auto site = site_->first;
    const std::scoped_lock lock(site_->mutex);
    site.region = site_->region;
    return site;
  }

  // In the form of a prefix.
  std::string place_of(std::string_view key) const {
    return joined(prefix_, is_bucket() ? std::string(key) : percent_encoded(key, "/"));
  }

  std::string path_of(std::string_view key) const {
    return is_bucket() ? percent_encoded(place_of(key), "/") : place_of(key);
  }

  RemoteRequest request_for(HttpMethod method, std::string_view key) const {
    require_key(key, name_of(""));
    return {method, name_of(key), path_of(key)};
  }

  void exchange(std::size_t count, const MakeRequest& make, const TakeResponse& take) const {
    auto site = current_site();
    exchange_with(site, count, make,
                  [&](std::size_t index, const RemoteRequest& request, const RemoteResponse& response) {
                    if (site.region != site_->first.region) {
                      const std::scoped_lock lock(site_->mutex);
                      site_->region = site.region;
                    }
                    take(index, request, response);
                  });
  }

  void exchange_one(const RemoteRequest& request, const std::function<void(const RemoteResponse&)>& take) const {
    exchange(
        1, [&](std::size_t) { return request; },
        [&](std::size_t, const RemoteRequest&, const RemoteResponse& response) { take(response); });
  }

  // False if the server lacks DeleteObjects, or has kept an object. Single requests then show which, and why.
  bool erase_together(std::span<const std::string> keys) const {
    std::vector<std::string> places;
    for (const auto& key : keys) {
      require_key(key, name_of(""));
      places.push_back(place_of(key));
    }
    const auto document = erase_document(places);
    const RemoteRequest request{.method = HttpMethod::erase_many,
                                .name = name_of(""),
                                .query = "?delete=",
                                .part = {.limit_bytes = max_page_bytes},
                                .body = std::as_bytes(std::span(document.xml)),
                                .checksum = document.checksum};
    bool is_done = false;
    exchange_one(request, [&](const RemoteResponse& response) {
      is_done = response.is_success() && confirms_erasure(response.body());
    });
    return is_done;
  }

  std::string listed_prefix() const { return prefix_.empty() ? "" : prefix_ + "/"; }

  std::string inside(const std::string& listed_key) const {
    const auto prefix = listed_prefix();
    if (listed_key.starts_with(prefix)) return listed_key.substr(prefix.size());
    fail(Errc::io, "cannot list {:?}: the server lists {:?} under it", name_of(""), listed_key.substr(0, 200));
  }

  // Nothing if the server gives no listings, or not to this user.
  std::optional<ListingPage> fetch_page(bool by_folder, const std::string& token) const {
    // A signature needs the parameters in the order of their names.
    const auto query = fmt::format("?{}{}encoding-type=url&list-type=2{}",
                                   token.empty() ? "" : "continuation-token=" + percent_encoded(token) + "&",
                                   by_folder ? "delimiter=%2F&" : "",
                                   prefix_.empty() ? "" : "&prefix=" + percent_encoded(listed_prefix()));
    const RemoteRequest request{.name = name_of(""), .query = query, .part = {.limit_bytes = max_page_bytes}};
    std::optional<ListingPage> page;
    exchange_one(request, [&](const RemoteResponse& response) {
      if (!response.is_success()) {
        const bool is_refused = response.status() == 501 || parse_s3_error(response.body()).code == "AccessDenied";
        if (is_refused && token.empty()) return;
        fail_on_status(site_->first, request, response);
      }
      page = parse_listing_page(response.body());
      if (!page) fail(Errc::io, "cannot list {:?}: the server's answer is not a page of ListObjectsV2", request.name);
    });
    return page;
  }

  // False if there is no listing, or if `visit` has returned false.
  bool visit_pages(bool by_folder, const std::function<bool(ListingPage&)>& visit) const {
    if (!is_bucket()) return false;
    std::set<std::int64_t> seen_tokens;
    int empty_pages = 0;
    for (std::string token;;) {
      auto page = fetch_page(by_folder, token);
      if (!page || !visit(*page)) return false;
      token = page->next_token;
      if (token.empty()) return true;
      empty_pages += page->objects.empty() && page->folders.empty() ? 1 : 0;
      if (!seen_tokens.insert(version_from(token)).second || empty_pages > max_empty_pages) {
        fail(Errc::io, "cannot list {:?}: the server's pages do not end", name_of(""));
      }
    }
  }

  // Every answer has a date, whatever its status. For a server that gives none, this machine's clock stands in.
  std::int64_t server_time_ns() const {
    std::int64_t time_ns = 0;
    exchange_one({HttpMethod::head, name_of(""), path_of("zarr.json")},
                 [&](const RemoteResponse& response) { time_ns = response.date_ns(); });
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    return time_ns != 0 ? time_ns : std::chrono::nanoseconds(now.time_since_epoch()).count();
  }

  std::shared_ptr<SharedSite> site_;
  std::string prefix_;
};

}  // namespace

std::shared_ptr<ObjectStore> open_remote_store(RemoteLocation location) {
  return std::make_shared<RemoteStore>(std::make_shared<SharedSite>(std::move(location.site)),
                                       std::move(location.prefix));
}

}  // namespace shoal
