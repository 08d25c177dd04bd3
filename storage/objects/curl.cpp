#include "storage/objects/curl.hpp"

#include "core/base/fail.hpp"
#include "core/os/fork.hpp"
#include "core/os/shared_library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <vector>

namespace shoal {
namespace {

// The first that signs with the payload hash that it is given.
constexpr unsigned oldest_version = 0x075700;
constexpr std::size_t max_idle = 8;

// The path that is built into libcurl is that of the machine that built it, or of the folder it was installed in.
std::string find_certificates(const void* inside_curl) {
  std::vector<std::filesystem::path> candidates{"/etc/ssl/certs/ca-certificates.crt",
                                                "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                                "/etc/ssl/cert.pem"};
  if (Dl_info library{}; dladdr(inside_curl, &library) != 0) {
    const auto folder = std::filesystem::path(library.dli_fname).parent_path();
    candidates.insert(candidates.end(), {folder / "cacert.pem", folder / "../ssl/cacert.pem"});
  }
  for (const auto& path : candidates) {
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  return {};
}

Curl load() {
  const SharedLibrary library("libcurl.so.4");
#define SHOAL_CURL(name) library.find<decltype(curl_##name)>("curl_" #name)
  if (SHOAL_CURL(global_init)(CURL_GLOBAL_DEFAULT) != CURLE_OK) fail(Errc::unavailable, "libcurl cannot start");
  const auto* about = SHOAL_CURL(version_info)(CURLVERSION_FIRST);
  if (about->version_num < oldest_version) {
    fail(Errc::unavailable, "object stores need libcurl 7.87 or later, but this process has {}", about->version);
  }
  return {SHOAL_CURL(easy_init),      SHOAL_CURL(easy_cleanup),     SHOAL_CURL(easy_setopt),
          SHOAL_CURL(easy_getinfo),   SHOAL_CURL(easy_strerror),    SHOAL_CURL(slist_append),
          SHOAL_CURL(slist_free_all), SHOAL_CURL(multi_init),       SHOAL_CURL(multi_cleanup),
          SHOAL_CURL(multi_setopt),   SHOAL_CURL(multi_add_handle), SHOAL_CURL(multi_remove_handle),
          SHOAL_CURL(multi_perform),  SHOAL_CURL(multi_poll),       SHOAL_CURL(multi_info_read),
          find_certificates(about)};
#undef SHOAL_CURL
}

// These are never closed, since threads go on while the program exits. A forked child forgets its parent's, whose
// connections it may neither use nor shut down.
std::mutex mutex;
std::array<CURLM*, max_idle> idle{};
std::size_t idle_count = 0;

[[gnu::constructor]] void install_handlers() {
  hold_across_forks<mutex>();
  pthread_atfork(nullptr, nullptr, [] { idle_count = 0; });
}

}  // namespace

const Curl& curl() {
  static const auto* const loaded = new Curl(load());
  return *loaded;
}

Connections::Connections() {
  if (const std::scoped_lock lock(mutex); idle_count > 0) {
    multi_ = idle.at(--idle_count);
    return;
  }
  multi_ = curl().multi_init();
  if (multi_ == nullptr) fail(Errc::unavailable, "libcurl cannot start: {}", errno_text());
  curl().multi_setopt(multi_, CURLMOPT_MAXCONNECTS, long{capacity});
}

Connections::~Connections() {
  if (const std::scoped_lock lock(mutex); idle_count < max_idle) {
    idle.at(idle_count++) = multi_;
    return;
  }
  curl().multi_cleanup(multi_);
}

}  // namespace shoal
