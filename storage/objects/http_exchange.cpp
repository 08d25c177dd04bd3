#include "storage/objects/http_exchange.hpp"

#include "core/os/awaited.hpp"
#include "core/os/system.hpp"
#include "storage/objects/http_transfer.hpp"
#include "storage/objects/s3_xml.hpp"

#include <list>
#include <utility>

namespace shoal {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

// No memory limit counts the answers on their way, so together they may be this large, unless there is only one.
constexpr std::int64_t max_bytes_in_flight = 256 << 20;
// A transfer that moves less than this within the timeout has stalled. So a trickle ends too.
constexpr std::int64_t progress_bytes = 4096;
constexpr milliseconds first_pause(200);
constexpr milliseconds longest_pause(20'000);
constexpr int max_region_changes = 2;

[[noreturn]] void fail_request(Errc code, const Site& site, const RemoteRequest& request, std::string_view cause) {
  const auto* verb = request.method == HttpMethod::put          ? "write"
                     : request.method == HttpMethod::erase      ? "remove"
                     : request.method == HttpMethod::erase_many ? "remove objects of"
                     : request.query.empty()                    ? "read"
                                                                : "list";
  const auto place = site.is_bucket() && !site.endpoint.empty() ? " at " + site.endpoint : "";
  fail(code, "cannot {} {:?}{}: {}", verb, request.name, place, cause);
}

std::string status_text(const RemoteResponse& response) {
  const auto code = parse_s3_error(response.body()).code;
  return fmt::format("the server answered {}{}{}", response.status(), code.empty() ? "" : " ", code);
}

bool asks_for_retry(const RemoteResponse& response) {
  const auto status = response.status();
  if (status != 400) return status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505);
  const auto code = parse_s3_error(response.body()).code;
  return code == "RequestTimeout" || code == "IncompleteBody";
}

// Between half and all of a time that doubles, so that workers that failed together do not return together.
milliseconds pause_after(std::int64_t failures, std::int64_t retry_after_s) {
  const auto longest = std::min(longest_pause, first_pause * (1 << std::min<std::int64_t>(failures - 1, 10)));
  const milliseconds asked(std::min<std::int64_t>(retry_after_s, longest_pause.count() / 1000) * 1000);
  return std::max(asked, longest / 2) + milliseconds(random_word() % (longest.count() / 2));
}

std::int64_t expected_bytes(const RemoteRequest& request) {
  const auto& [key, offset, length, limit_bytes] = request.part;
  const auto asked = offset < 0 ? -std::max(offset, -max_bytes_in_flight) : length.value_or(limit_bytes);
  return std::min({asked, limit_bytes, max_bytes_in_flight});
}

// Throws Errc::cancelled if this thread's Supervisor wants to stop. It asks at most once a period.
void stop_if_wanted() {
  // It outlasts a call, so that a long run of short calls can be stopped too.
  thread_local Clock::time_point next_question{};
  const auto* supervisor = Supervisor::current();
  if (supervisor == nullptr || Clock::now() < next_question) return;
  next_question = Clock::now() + Supervisor::period;
  if (supervisor->wants_stop()) fail(Errc::cancelled, "a request to an object store was cancelled");
}

// A request that has no final answer yet.
struct Pending {
  std::size_t index = 0;
  RemoteRequest request{};
  std::int64_t failures = 0;
  int region_changes = 0;
  bool asks_for_range = true;

  std::unique_ptr<HttpTransfer> transfer{};  // null during a pause
  std::string region{};                      // for which the transfer was signed
  std::optional<CURLcode> result{};
  std::int64_t moved_bytes = 0;  // when it last made progress
  // When the transfer has stalled, or when the pause ends.
  Clock::time_point deadline{};
};

class Exchange {
 public:
  explicit Exchange(Site& site) : site_(site) {}

  void run(std::size_t count, const MakeRequest& make, const TakeResponse& take) {
    for (std::size_t next = 0; next < count || !pending_.empty();) {
      stop_if_wanted();
      for (; next < count && has_room(); ++next) pending_.push_back({next, make(next)});
      drive();
      const auto answered = std::ranges::find_if(pending_, [&](Pending& each) { return is_answered(each); });
      if (answered == pending_.end()) {
        wait();
        continue;
      }
      const auto start = Clock::now();
      take(answered->index, answered->request, answered->transfer->response());
      spare_memory_ = answered->transfer->response().release_memory();
      pending_.erase(answered);
      // The others were not driven meanwhile, which is no stall of theirs.
      for (auto& each : pending_) {
        if (each.transfer) each.deadline += Clock::now() - start;
      }
    }
  }

 private:
  bool has_room() const {
    std::int64_t bytes = 0;
    for (const auto& each : pending_) bytes += expected_bytes(each.request);
    return pending_.empty() || (pending_.size() < Connections::capacity &&
                                bytes + expected_bytes(pending_.back().request) <= max_bytes_in_flight);
  }

  // Starts the transfers that are due, moves what can be moved, and notes which have ended.
  void drive() {
    for (auto& each : pending_) {
      if (each.transfer || Clock::now() < each.deadline) continue;
      each.transfer = std::make_unique<HttpTransfer>(connections_, site_, each.request, each.asks_for_range,
                                                     std::exchange(spare_memory_, {}));
      each.region = site_.region;
      each.result.reset();
      each.moved_bytes = 0;
      each.deadline = Clock::now() + site_.stall_timeout;
    }
    int left = 0;
    if (curl().multi_perform(connections_.get(), &left) != CURLM_OK) fail(Errc::io, "libcurl cannot go on");
    while (const auto* message = curl().multi_info_read(connections_.get(), &left)) {
      for (auto& each : pending_) {
        if (each.transfer && each.transfer->handle() == message->easy_handle) each.result = message->data.result;
      }
    }
  }

  void wait() {
    auto time = Supervisor::period;
    for (const auto& each : pending_) {
      time = std::clamp(std::chrono::ceil<milliseconds>(each.deadline - Clock::now()), milliseconds(0), time);
    }
    if (curl().multi_poll(connections_.get(), nullptr, 0, static_cast<int>(time.count()), nullptr) != CURLM_OK) {
      fail(Errc::io, "libcurl cannot wait: {}", errno_text());
    }
  }

  // If the transfer has ended without a final answer, this arranges the next attempt or throws.
  bool is_answered(Pending& each) {
    if (!each.transfer) return false;
    if (!each.result) {
      watch_progress(each);
      return false;
    }
    auto& response = each.transfer->response();
    if (response.is_too_large())
      refuse_large_object(fmt::format("{:?}", each.request.name), each.request.part.limit_bytes);
    if (*each.result != CURLE_OK && !response.has_stopped()) {
      const auto cause = each.transfer->cause_of(*each.result);
      if (!is_passing_failure(*each.result)) fail_request(Errc::io, site_, each.request, cause);
      try_again(each, cause);
    } else if (follows_region(each) || gives_up_range(each)) {
      each.transfer.reset();
      each.deadline = {};
    } else if (asks_for_retry(response)) {
      try_again(each, status_text(response));
    } else if (each.request.method == HttpMethod::get && !response.finish()) {
      try_again(each, "the server sent too few bytes, or not those that were asked for");
    }
    return each.transfer != nullptr;
  }

  void watch_progress(Pending& each) {
    if (const auto moved = each.transfer->moved_bytes(); moved >= each.moved_bytes + progress_bytes) {
      each.moved_bytes = moved;
      each.deadline = Clock::now() + site_.stall_timeout;
    } else if (Clock::now() >= each.deadline) {
      try_again(each, fmt::format("the request stalled for {:g} s (SHOAL_STORE_TIMEOUT)",
                                  std::chrono::duration<double>(site_.stall_timeout).count()));
    }
  }

  void try_again(Pending& each, std::string_view cause) {
    if (++each.failures >= site_.attempts) {
      fail_request(Errc::io, site_, each.request,
                   fmt::format("{}, after {} attempt{}", cause, each.failures, each.failures == 1 ? "" : "s"));
    }
    each.deadline = Clock::now() + pause_after(each.failures, each.transfer->response().retry_after_s());
    each.transfer.reset();
  }

  // Only the name of a region is taken from a bucket's redirect, so credentials go to no host that a server names.
  bool follows_region(Pending& each) {
    const auto& response = each.transfer->response();
    if (!site_.is_bucket() || (response.status() / 100 != 3 && response.status() != 400)) return false;
    auto region = response.bucket_region();
    if (region.empty()) region = parse_s3_error(response.body()).region;
    if (!is_region(region) || region == each.region || ++each.region_changes > max_region_changes) return false;
    site_.region = std::move(region);
    return true;
  }

  // The object ends before the range, or the server cannot give that range. The whole object tells which.
  static bool gives_up_range(Pending& each) {
    const auto& response = each.transfer->response();
    return (response.status() == 416 || response.is_unusable_part()) && std::exchange(each.asks_for_range, false);
  }

  Site& site_;
  Connections connections_;
  std::list<Pending> pending_;
  std::string spare_memory_;
};

}  // namespace

void exchange_with(Site& site, std::size_t count, const MakeRequest& make, const TakeResponse& take) {
  if (count > 0) Exchange(site).run(count, make, take);
}

void fail_on_status(const Site& site, const RemoteRequest& request, const RemoteResponse& response) {
  auto cause = status_text(response);
  const auto code = parse_s3_error(response.body()).code;
  const bool is_denied =
      response.status() == 401 || response.status() == 403 || code == "ExpiredToken" || code == "InvalidToken";
  if (site.is_bucket() && response.status() / 100 == 3) cause += ", and a bucket's redirects are not followed";
  if (site.is_bucket() && is_denied && site.user.empty()) cause += " to an anonymous request";
  if (code == "AccessDenied" && request.method == HttpMethod::get) {
    cause += "; S3 also says so of an absent object, unless you may list the bucket";
  }
  fail_request(is_denied ? Errc::permission_denied : Errc::io, site, request, cause);
}

}  // namespace shoal
