#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace shoal {

struct HttpRequest {
  std::string path{};
  std::map<std::string, std::string> query{};  // not decoded
  std::string authorization{};
};

struct HttpResponse {
  unsigned status = 200;
  std::string body{};
  std::string content_type = "text/plain; charset=utf-8";
  std::map<std::string, std::string> headers{};
};

// Answers GET and HEAD on a thread of its own, once for each connection. Connections, their time and the size of a
// request are all bounded. Beast is slow to compile, so only this class's source includes it.
class HttpServer {
 public:
  static constexpr std::size_t max_connections = 64;  // a further one displaces the oldest
  static constexpr std::uint32_t max_request_bytes = 16 << 10;

  // Call it on the server's thread. If that takes too long, the server answers 503 instead.
  using Respond = std::function<void(HttpResponse)>;
  using Handler = std::function<void(const HttpRequest&, Respond)>;

  // `address` is "HOST:PORT". Without a host it means loopback, and port 0 one that the system picks.
  HttpServer(const std::string& address, Handler handler);
  ~HttpServer();

  // As "http://host:port".
  const std::string& url() const;
  // Runs `work` on the server's thread, unless it stops first. From any thread.
  void post(std::function<void()> work);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace shoal
