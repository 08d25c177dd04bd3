// Requests to one site, several at a time, each repeated until it has a final answer.
#pragma once

#include "storage/objects/http_response.hpp"
#include "storage/objects/site.hpp"

namespace shoal {

enum class HttpMethod { get, head, put, erase, erase_many };

struct RemoteRequest {
  HttpMethod method = HttpMethod::get;
  std::string name{};   // for messages
  std::string path{};   // from the site's root, escaped
  std::string query{};  // with its question mark, for a bucket
  // Which bytes of the answer are wanted, and how many there may be.
  ObjectRequest part{.limit_bytes = 1 << 20};
  std::span<const std::byte> body{};
  std::string checksum{};  // of the body, for erase_many
};

using MakeRequest = std::function<RemoteRequest(std::size_t index)>;
using TakeResponse =
    std::function<void(std::size_t index, const RemoteRequest& request, const RemoteResponse& response)>;

// Gives `take` the answer to each of `count` requests, in any order. An answer is whole, and its status is not one that
// asks for another attempt. Throws if a request gets no such answer. If the bucket turns out to be in another region,
// the site is changed.
void exchange_with(Site& site, std::size_t count, const MakeRequest& make, const TakeResponse& take);

// Throws for an answer whose status is not the one that was hoped for.
[[noreturn]] void fail_on_status(const Site& site, const RemoteRequest& request, const RemoteResponse& response);

}  // namespace shoal
