#pragma once

#include "storage/objects/object_store.hpp"
#include "storage/objects/wanted_range.hpp"

namespace shoal {

// Takes in a response as it arrives. Of a successful one it keeps only the bytes that answer the request, whether the
// server sends that range or the whole object.
class RemoteResponse {
 public:
  // The request's key is not used. The memory is reused for the body.
  explicit RemoteResponse(const ObjectRequest& request, std::string memory = {});

  // A status line starts afresh, as it does after a redirect.
  void add_header(std::string_view line);
  // False if no more is wanted.
  bool add_body(std::string_view bytes);
  // Comes last. False if a successful response lacks some of the bytes that it should have.
  bool finish();

  int status() const { return head_.status; }
  bool is_success() const { return head_.status / 100 == 2; }
  bool has_stopped() const { return has_stopped_; }  // whether add_body has returned false
  bool is_too_large() const { return is_too_large_; }
  // A part of an object whose size the server does not give.
  bool is_unusable_part() const { return head_.status == 206 && (!head_.first || !head_.size_bytes); }
  std::string_view body() const { return body_; }
  std::string release_memory() { return std::move(body_); }
  ObjectStamp stamp() const;

  // Each of these is zero or empty if the server does not say.
  std::int64_t date_ns() const { return head_.date_ns == 0 ? 0 : head_.date_ns + head_.age_s * 1'000'000'000; }
  std::int64_t retry_after_s() const { return head_.retry_after_s; }
  const std::string& bucket_region() const { return head_.bucket_region; }

 private:
  struct Head {
    int status = 0;
    std::optional<std::int64_t> first{};       // where in the object the body starts
    std::optional<std::int64_t> size_bytes{};  // of the whole object
    std::int64_t version = 0;
    std::int64_t changed_ns = 0;
    std::int64_t date_ns = 0;
    std::int64_t age_s = 0;
    std::int64_t retry_after_s = 0;
    std::string bucket_region{};
  };

  bool keep_wanted(std::string_view bytes);

  ObjectRequest request_;
  Head head_{};
  std::string body_;
  std::int64_t received_bytes_ = 0;
  bool has_stopped_ = false;
  bool is_too_large_ = false;
};

}  // namespace shoal
