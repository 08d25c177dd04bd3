#include "storage/objects/http_response.hpp"

#include "storage/objects/http_dates.hpp"
#include "storage/objects/names.hpp"
#include "storage/objects/s3_xml.hpp"

namespace shoal {
namespace {

constexpr std::size_t max_error_bytes = 64 << 10;
// What may be passed over in a response that does not say how long it is.
constexpr std::int64_t max_unsized_bytes = std::int64_t{16} << 30;
constexpr std::int64_t max_object_bytes = std::int64_t{1} << 60;
// A length that a server only claims reserves no more than this.
constexpr std::int64_t max_reserved_bytes = 256 << 20;

std::optional<std::int64_t> count_up_to(std::string_view text, std::int64_t limit) {
  const auto count = count_in(text);
  return count && *count <= limit ? count : std::nullopt;
}

}  // namespace

RemoteResponse::RemoteResponse(const ObjectRequest& request, std::string memory)
    : request_{{}, request.offset, request.length, request.limit_bytes}, body_(std::move(memory)) {
  body_.clear();
}

void RemoteResponse::add_header(std::string_view line) {
  if (received_bytes_ > 0) return;  // a trailer
  if (line.starts_with("HTTP/")) {
    take_until(line, ' ');
    head_ = {.status = static_cast<int>(count_in(line.substr(0, 3)).value_or(0))};
    return;
  }
  const auto name = lower_case(take_until(line, ':'));
  auto value = trimmed(line);
  if (name == "content-length" && head_.status != 206) head_.size_bytes = count_up_to(value, max_object_bytes);
  if (name == "content-range" && head_.status == 206) {  // "bytes 0-99/1000"
    take_until(value, ' ');
    head_.first = count_up_to(take_until(value, '-'), max_object_bytes);
    take_until(value, '/');
    head_.size_bytes = count_up_to(value, max_object_bytes);
  }
  if (name == "etag" && !value.empty()) head_.version = version_of_tag(value);
  if (name == "last-modified") head_.changed_ns = header_time_ns(value);
  if (name == "date") head_.date_ns = header_time_ns(value);
  if (name == "age") head_.age_s = count_up_to(value, 1'000'000'000).value_or(0);
  if (name == "retry-after") head_.retry_after_s = count_in(value).value_or(0);
  if (name == "x-amz-bucket-region") head_.bucket_region = value;
}

bool RemoteResponse::add_body(std::string_view bytes) {
  if (is_success()) {
    has_stopped_ = is_unusable_part() || !keep_wanted(bytes);
  } else {
    body_ += bytes;
    has_stopped_ = body_.size() > max_error_bytes;
  }
  received_bytes_ += std::ssize(bytes);
  return !has_stopped_;
}

bool RemoteResponse::keep_wanted(std::string_view bytes) {
  const auto at = head_.first.value_or(0) + received_bytes_;
  const auto end = at + std::ssize(bytes);
  const auto [first, count] = WantedRange::of(request_, head_.size_bytes.value_or(end));
  is_too_large_ = count > request_.limit_bytes || (!head_.size_bytes && end - count > max_unsized_bytes);
  if (is_too_large_) return false;
  if (!head_.size_bytes && request_.offset < 0) {
    // Where the object ends shows only when it does.
    body_ += bytes;
    if (std::ssize(body_) > 2 * count) body_.erase(0, body_.size() - count);
    return true;
  }
  if (received_bytes_ == 0) body_.reserve(std::min(count, max_reserved_bytes));
  const auto from = std::clamp(first, at, end);
  body_ += bytes.substr(from - at, std::clamp(first + count, at, end) - from);
  // Stopping costs the connection, so it is only for a server that sends more than was asked for.
  return !head_.size_bytes || end <= first + std::max<std::int64_t>(count, 1);
}

bool RemoteResponse::finish() {
  if (!is_success()) return true;
  if (is_unusable_part() || is_too_large_) return false;
  const bool has_kept_more = !head_.size_bytes && request_.offset < 0;
  if (!head_.size_bytes) head_.size_bytes = received_bytes_;
  const auto count = WantedRange::of(request_, *head_.size_bytes).count;
  if (has_kept_more) body_.erase(0, body_.size() - count);
  return std::ssize(body_) == count;
}

ObjectStamp RemoteResponse::stamp() const {
  ObjectStamp stamp{head_.version, head_.changed_ns, head_.size_bytes.value_or(0)};
  if (stamp.version == 0) stamp.version = version_without_tag(stamp);
  return stamp;
}

}  // namespace shoal
