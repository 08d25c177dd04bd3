#pragma once

#include <shoal/contents.hpp>

#include <chrono>

namespace shoal {

// All that a process needs to reach a bucket or a web server. It holds secrets.
struct Site {
  // A scheme and a host. That of a bucket may go on with a path, and is empty for AWS itself.
  std::string endpoint{};
  std::string bucket{};  // empty for a web server
  std::string region{};
  bool has_bucket_in_host = false;
  // For a bucket, the access key and the secret key. Without a user, requests are anonymous.
  std::string user{};
  std::string password{};
  std::string session_token{};
  std::string query{};         // of every request to a web server
  std::string certificates{};  // a file or a folder that the user has chosen
  std::int64_t attempts = 6;
  std::chrono::milliseconds stall_timeout = std::chrono::seconds(30);

  bool is_bucket() const { return !bucket.empty(); }
  // The path is from the root, and escaped already.
  std::string url_of(std::string_view path) const;
};

// A place at a site. The prefix has no slash at either end. It is a key in a bucket, and else an escaped path.
struct RemoteLocation {
  Site site{};
  std::string prefix{};
};

// Takes an s3://, https:// or http:// URL, and adds what the environment and AWS's files say.
RemoteLocation resolve_url(const std::string& url, const StoreOptions& options);

std::string describe(const RemoteLocation& location);
RemoteLocation described_location(std::string_view description);

// Whether it can be part of a host's name, and of a signature's scope.
bool is_region(std::string_view name);

}  // namespace shoal
