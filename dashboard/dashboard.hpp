#pragma once

#include "dashboard/history.hpp"
#include "dashboard/http_server.hpp"

namespace shoal {

// The page, /state, /metrics and /health. It has a thread and a history of its own, and shares nothing with the
// scheduler but snapshots, so no browser can delay scheduling.
class Dashboard {
 public:
  // Asks for a snapshot, which may be delivered on any thread while the dashboard lasts.
  using Look = std::function<void(Depth, std::function<void(Snapshot)>)>;

  // A request must carry `viewing_token` or `cluster_token`. Only the first, which allows nothing else, is in link().
  Dashboard(const std::string& address, std::string viewing_token, std::string cluster_token, Look look);

  std::string link() const;

 private:
  using Reader = std::function<void(const Snapshot&)>;

  void handle(const HttpRequest& request, const HttpServer::Respond& respond);
  bool admits(const HttpRequest& request) const;
  void with_snapshot(Depth depth, Reader reader);
  void look_for_waiting(Depth depth);

  // The requests of one depth share a look, but only one that began after they came.
  struct Readers {
    std::vector<Reader> served;
    std::deque<Reader> waiting;
  };

  std::string viewing_token_;
  std::string cluster_token_;
  Look look_;
  History history_;
  std::map<Depth, Readers> readers_;
  HttpServer server_;  // last, since its thread uses the rest
};

}  // namespace shoal
