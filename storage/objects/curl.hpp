// libcurl, which loads on first use.
#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>

namespace shoal {

struct Curl {
  decltype(&curl_easy_init) easy_init;
  decltype(&curl_easy_cleanup) easy_cleanup;
  decltype(&curl_easy_setopt) easy_setopt;
  decltype(&curl_easy_getinfo) easy_getinfo;
  decltype(&curl_easy_strerror) easy_strerror;
  decltype(&curl_slist_append) slist_append;
  decltype(&curl_slist_free_all) slist_free_all;
  decltype(&curl_multi_init) multi_init;
  decltype(&curl_multi_cleanup) multi_cleanup;
  decltype(&curl_multi_setopt) multi_setopt;
  decltype(&curl_multi_add_handle) multi_add_handle;
  decltype(&curl_multi_remove_handle) multi_remove_handle;
  decltype(&curl_multi_perform) multi_perform;
  decltype(&curl_multi_poll) multi_poll;
  decltype(&curl_multi_info_read) multi_info_read;
  // The file of trusted certificates on this machine. Empty if none was found, and libcurl's own choice then holds.
  std::string certificates;
};

// Throws Errc::unavailable if the library is absent or too old.
const Curl& curl();

// A multi handle, which keeps its connections open for whoever takes it next in this process.
class Connections {
 public:
  static constexpr int capacity = 16;

  Connections();
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections();

  CURLM* get() const { return multi_; }

 private:
  CURLM* multi_ = nullptr;
};

}  // namespace shoal
