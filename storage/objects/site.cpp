#include "storage/objects/site.hpp"

#include "core/base/fail.hpp"
#include "storage/objects/aws_settings.hpp"
#include "storage/objects/names.hpp"
#include "storage/objects/object_store.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace shoal {
namespace {

// What may stand unescaped in the path or the query of a URL that the user has typed.
constexpr std::string_view url_marks = "/%!$&'()*+,;=:@?";

constexpr std::array texts_of_site{&Site::endpoint, &Site::bucket,        &Site::region, &Site::user,
                                   &Site::password, &Site::session_token, &Site::query,  &Site::certificates};

[[noreturn]] void refuse(std::string_view url, std::string_view reason) {
  fail(Errc::invalid_argument, "cannot open {:?}: {}", without_secrets(url), reason);
}

bool is_plain(std::string_view text, std::string_view marks = "") { return percent_encoded(text, marks) == text; }

bool is_host_and_port(std::string_view text) {
  const auto colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  if (colon != std::string_view::npos && count_in(text.substr(colon + 1)).value_or(65536) > 65535) return false;
  const auto host = text.substr(0, colon);
  return !host.empty() && is_plain(host, host.starts_with('[') ? "[]:%" : "");
}

RemoteLocation web_location(std::string_view url) {
  const auto scheme = scheme_of(url);
  auto query = url.substr(0, url.find('#')).substr(scheme.size() + 3);
  auto path = take_until(query, '?');
  const auto authority = take_until(path, '/');
  const auto host = authority.substr(authority.rfind('@') + 1);
  if (!is_host_and_port(host)) refuse(url, "its host or port is not valid; in a password, escape any of / ? # with %");
  auto password = authority.substr(0, host.size() < authority.size() ? authority.size() - host.size() - 1 : 0);
  const auto user = take_until(password, ':');
  return {{.endpoint = fmt::format("{}://{}", scheme, host),
           .user = percent_decoded(user),
           .password = percent_decoded(password),
           .query = percent_encoded(query, url_marks)},
          percent_encoded(trimmed(path, "/"), url_marks)};
}

std::string checked_endpoint(std::string_view endpoint) {
  const auto scheme = scheme_of(endpoint);
  if ((scheme != "https" && scheme != "http") || endpoint.find_first_of("@?#") != std::string_view::npos) {
    fail(Errc::invalid_argument,
         "an S3 endpoint must look like https://host or http://host:port, with no user or query");
  }
  const auto [site, path] = web_location(endpoint);
  return path.empty() ? site.endpoint : fmt::format("{}/{}", site.endpoint, path);
}

RemoteLocation bucket_location(std::string_view url, const StoreOptions& options) {
  auto prefix = url.substr(std::string_view("s3://").size());
  if (without_secrets(url).size() != url.size()) {
    refuse(url, "an s3:// URL takes no user, password or query; give credentials as options or as AWS's variables");
  }
  const auto bucket = take_until(prefix, '/');
  prefix = trimmed(prefix, "/");
  if (!is_key(bucket) || !is_plain(bucket)) refuse(url, "it does not begin with the name of a bucket");
  if (!prefix.empty() && !is_key(prefix)) refuse(url, R"(a name in its path is empty, "." or "..")");
  Site site{.bucket = std::string(bucket)};
  add_aws_settings(site, options);
  if (!site.endpoint.empty()) site.endpoint = checked_endpoint(site.endpoint);
  if (!is_region(site.region)) refuse(url, fmt::format("{:?} is not the name of a region", site.region));
  // A certificate for *.s3.amazonaws.com covers one label, and a host's name has no capitals.
  site.has_bucket_in_host &= bucket.find_first_of("._~") == std::string_view::npos && lower_case(bucket) == bucket;
  return {std::move(site), std::string(prefix)};
}

void add_network_settings(Site& site) {
  if (site.certificates.empty()) {
    site.certificates = first_variable({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR"});
  }
  if (!site.certificates.empty()) site.certificates = std::filesystem::absolute(site.certificates);
  if (const auto text = first_variable({"SHOAL_STORE_TIMEOUT"}); !text.empty()) {
    double seconds = 0;
    const auto* end = std::from_chars(text.data(), text.data() + text.size(), seconds).ptr;
    const bool is_valid = end == text.data() + text.size() && seconds >= 0.001 && seconds <= 86400;
    if (!is_valid)
      fail(Errc::invalid_argument, "SHOAL_STORE_TIMEOUT is {:?}, but must be 0.001 to 86400 seconds", text);
    site.stall_timeout = std::chrono::milliseconds(static_cast<std::int64_t>(seconds * 1000));
  }
}

}  // namespace

std::string Site::url_of(std::string_view path) const {
  if (!is_bucket()) return fmt::format("{}/{}{}{}", endpoint, path, query.empty() ? "" : "?", query);
  auto root = endpoint;
  if (root.empty()) root = fmt::format("https://s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  if (!has_bucket_in_host) return fmt::format("{}/{}{}{}", root, bucket, path.empty() ? "" : "/", path);
  return fmt::format("{}/{}", root.insert(root.find("//") + 2, bucket + "."), path);
}

RemoteLocation resolve_url(const std::string& url, const StoreOptions& options) {
  const auto scheme = scheme_of(url);
  if (scheme != "s3" && scheme != "https" && scheme != "http") {
    refuse(url, "a location must be a path, or begin with s3://, https://, http:// or file://");
  }
  auto location = scheme == "s3" ? bucket_location(url, options) : web_location(url);
  if (scheme != "s3")
    location.site.attempts = attempts_in(first_variable({"AWS_MAX_ATTEMPTS"}), location.site.attempts);
  add_network_settings(location.site);
  return location;
}

std::string describe(const RemoteLocation& location) {
  const auto& [site, prefix] = location;
  auto description = fmt::format("{} {} {:d} {}", site.attempts, site.stall_timeout.count(), site.has_bucket_in_host,
                                 percent_encoded(prefix));
  for (const auto text : texts_of_site) description += " " + percent_encoded(site.*text);
  return description;
}

RemoteLocation described_location(std::string_view description) {
  const auto next_count = [&] {
    const auto count = count_in(take_until(description, ' '));
    if (!count || *count > 1 << 30) fail(Errc::invalid_argument, "malformed task: it does not describe a store");
    return *count;
  };
  RemoteLocation location;
  location.site.attempts = next_count();
  location.site.stall_timeout = std::chrono::milliseconds(next_count());
  location.site.has_bucket_in_host = next_count() != 0;
  location.prefix = percent_decoded(take_until(description, ' '));
  for (const auto text : texts_of_site) location.site.*text = percent_decoded(take_until(description, ' '));
  return location;
}

bool is_region(std::string_view name) {
  return !name.empty() && name.size() < 64 && is_plain(name) && name.find_first_of(".~") == std::string_view::npos;
}

}  // namespace shoal
