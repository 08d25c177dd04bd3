#include "storage/objects/http_transfer.hpp"

#include <fcntl.h>

#include <system_error>

namespace shoal {
namespace {

constexpr long max_redirects = 10;
constexpr long receive_buffer_bytes = 256 << 10;

// No exception may pass through libcurl. A count other than the given one ends the transfer.
template <bool is_header>
std::size_t receive(char* data, std::size_t /*one*/, std::size_t count, void* response) noexcept {
  try {
    auto& into = *static_cast<RemoteResponse*>(response);
    if constexpr (is_header) into.add_header({data, count});
    return is_header || into.add_body({data, count}) ? count : CURL_WRITEFUNC_ERROR;
  } catch (const std::exception&) {
    return CURL_WRITEFUNC_ERROR;
  }
}

int close_on_exec(void* /*unused*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  return CURL_SOCKOPT_OK;
}

// Empty for the whole object. HTTP has no empty range, so that takes one byte.
std::string range_of(const ObjectRequest& part) {
  if (part.offset < 0) return std::to_string(part.offset);
  if (!part.length) return part.offset == 0 ? "" : fmt::format("{}-", part.offset);
  const auto length = std::clamp<std::int64_t>(*part.length, 1, INT64_MAX - part.offset + (part.offset > 0 ? 1 : 0));
  return fmt::format("{}-{}", part.offset, part.offset + (length - 1));
}

}  // namespace

template <class Value>
void HttpTransfer::set(CURLoption option, Value value) {
  const auto result = curl().easy_setopt(easy_.get(), option, value);
  if (result == CURLE_OK) return;
  fail(Errc::unavailable, "libcurl refuses its option {}: {}", static_cast<int>(option), curl().easy_strerror(result));
}

HttpTransfer::HttpTransfer(const Connections& connections, const Site& site, const RemoteRequest& request,
                           bool asks_for_range, std::string memory)
    : multi_(connections.get()), response_(request.part, std::move(memory)), easy_(curl().easy_init()) {
  if (!easy_) throw std::bad_alloc();
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);  // or dropping a transfer would wait for its name lookup
  set(CURLOPT_SOCKOPTFUNCTION, &close_on_exec);
  set(CURLOPT_BUFFERSIZE, receive_buffer_bytes);
  set(CURLOPT_USERAGENT, "shoal");
  set(CURLOPT_HEADERFUNCTION, &receive<true>);
  set(CURLOPT_HEADERDATA, &response_);
  set(CURLOPT_WRITEFUNCTION, &receive<false>);
  set(CURLOPT_WRITEDATA, &response_);
  set_route(site, request);
  set_identity(site);
  set_content(request, asks_for_range);
  set(CURLOPT_HTTPHEADER, headers_.get());
  if (curl().multi_add_handle(multi_, easy_.get()) != CURLM_OK) throw std::bad_alloc();
}

HttpTransfer::~HttpTransfer() { curl().multi_remove_handle(multi_, easy_.get()); }

void HttpTransfer::add_header(const std::string& line) {
  auto* list = curl().slist_append(headers_.get(), line.c_str());
  if (list == nullptr) throw std::bad_alloc();
  if (!headers_) headers_.reset(list);
}

void HttpTransfer::set_route(const Site& site, const RemoteRequest& request) {
  const auto url = site.url_of(request.path) + request.query;
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "https,http");
  // libcurl keeps a user and a password from any other host, but it would pass a bucket's session token on.
  if (!site.is_bucket()) {
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, max_redirects);
    set(CURLOPT_REDIR_PROTOCOLS_STR, url.starts_with("https:") ? "https" : "https,http");
  }
  // The user's choice was made on the client's machine, and a worker's may not have that file.
  std::error_code absent;
  const auto chosen = std::filesystem::status(site.certificates, absent);
  certificates_ = is_regular_file(chosen) ? site.certificates : curl().certificates;
  if (!certificates_.empty()) set(CURLOPT_CAINFO, certificates_.c_str());
  if (is_directory(chosen)) set(CURLOPT_CAPATH, site.certificates.c_str());
}

void HttpTransfer::set_identity(const Site& site) {
  if (site.user.empty() && site.password.empty()) return;
  set(CURLOPT_USERNAME, site.user.c_str());
  set(CURLOPT_PASSWORD, site.password.c_str());
  if (!site.is_bucket()) return;
  set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", site.region).c_str());
  add_header("x-amz-content-sha256: UNSIGNED-PAYLOAD");
  if (!site.session_token.empty()) add_header("x-amz-security-token: " + site.session_token);
}

// Unlike an upload, posted fields can be sent again if a kept connection turns out to be closed.
void HttpTransfer::set_body(std::span<const std::byte> body) {
  set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  set(CURLOPT_POSTFIELDS, body.empty() ? "" : reinterpret_cast<const char*>(body.data()));
}

void HttpTransfer::set_content(const RemoteRequest& request, bool asks_for_range) {
  switch (request.method) {
    case HttpMethod::get:
      if (const auto range = range_of(request.part); asks_for_range && !range.empty())
        set(CURLOPT_RANGE, range.c_str());
      break;
    case HttpMethod::head:
      set(CURLOPT_NOBODY, 1L);
      break;
    case HttpMethod::put:
      set_body(request.body);
      set(CURLOPT_CUSTOMREQUEST, "PUT");
      add_header("Content-Type: application/octet-stream");
      break;
    case HttpMethod::erase:
      set(CURLOPT_CUSTOMREQUEST, "DELETE");
      break;
    case HttpMethod::erase_many:
      set_body(request.body);
      add_header("Content-Type: application/xml");
      add_header("x-amz-checksum-crc32: " + request.checksum);
      add_header("x-amz-sdk-checksum-algorithm: CRC32");
      break;
  }
}

std::int64_t HttpTransfer::moved_bytes() const {
  curl_off_t sent = 0;
  curl_off_t received = 0;
  curl().easy_getinfo(easy_.get(), CURLINFO_SIZE_UPLOAD_T, &sent);
  curl().easy_getinfo(easy_.get(), CURLINFO_SIZE_DOWNLOAD_T, &received);
  return sent + received;
}

std::string HttpTransfer::cause_of(CURLcode result) const {
  if (result == CURLE_WRITE_ERROR) return "there is no memory for the answer";
  if (result == CURLE_UNSUPPORTED_PROTOCOL)
    return "the server does not speak HTTP, or redirects to a URL that is not https";
  std::string cause = curl().easy_strerror(result);
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
    return fmt::format("{} (the trusted certificates are in {:?}; SSL_CERT_FILE names others, or for S3 AWS_CA_BUNDLE)",
                       cause, certificates_);
  }
  long number = 0;
  curl().easy_getinfo(easy_.get(), CURLINFO_OS_ERRNO, &number);
  if (number != 0) cause += fmt::format(" ({})", std::generic_category().message(static_cast<int>(number)));
  return cause;
}

bool is_passing_failure(CURLcode result) {
  switch (result) {
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_TOO_MANY_REDIRECTS:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_OUT_OF_MEMORY:
    case CURLE_WRITE_ERROR:
      return false;
    default:
      return true;
  }
}

}  // namespace shoal
