#pragma once

#include "storage/objects/curl.hpp"
#include "storage/objects/http_exchange.hpp"

namespace shoal {

// One attempt at a request. It runs while its connections are driven, and ends when it is dropped.
class HttpTransfer {
 public:
  HttpTransfer(const Connections& connections, const Site& site, const RemoteRequest& request, bool asks_for_range,
               std::string memory);
  HttpTransfer(const HttpTransfer&) = delete;
  HttpTransfer& operator=(const HttpTransfer&) = delete;
  ~HttpTransfer();

  const CURL* handle() const { return easy_.get(); }
  RemoteResponse& response() { return response_; }
  // Both ways.
  std::int64_t moved_bytes() const;
  // In words that hold no part of the request.
  std::string cause_of(CURLcode result) const;

 private:
  struct Free {
    void operator()(CURL* easy) const { curl().easy_cleanup(easy); }
    void operator()(curl_slist* list) const { curl().slist_free_all(list); }
  };

  template <class Value>
  void set(CURLoption option, Value value);
  void add_header(const std::string& line);
  void set_route(const Site& site, const RemoteRequest& request);
  void set_identity(const Site& site);
  void set_body(std::span<const std::byte> body);
  void set_content(const RemoteRequest& request, bool asks_for_range);

  CURLM* multi_;
  RemoteResponse response_;
  std::string certificates_;
  std::unique_ptr<curl_slist, Free> headers_;
  std::unique_ptr<CURL, Free> easy_;
};

// Whether another attempt may get past this result.
bool is_passing_failure(CURLcode result);

}  // namespace shoal
