#pragma once

#include "comm/ucx_settings.hpp"

#include <ucp/api/ucp.h>

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <vector>

namespace shoal {

void check_ucx(ucs_status_t status, const std::string& doing);

// Of a transport, by its name or as "transport/device".
bool has_queue_in_shared_memory(const std::string& transport);

using UcxContext = std::shared_ptr<ucp_context>;

UcxContext open_ucx(const UcxSettings& settings);

// A UCP worker, with the requests in flight. UCX's callbacks only queue work, which progress()
// runs once UCX has returned, so nothing re-enters it.
class UcxWorker {
 public:
  using Done = std::function<void(ucs_status_t)>;

  explicit UcxWorker(UcxContext context);
  ~UcxWorker();
  UcxWorker(const UcxWorker&) = delete;
  UcxWorker& operator=(const UcxWorker&) = delete;

  ucp_worker_h get() const { return worker_.get(); }
  // What UCX found and may use, as "transport/device".
  std::vector<std::string> resources() const;

  // At most once, and for as long as the worker lasts. Returns the address with its port. `accept` runs inside UCX.
  std::string listen(const std::string& address, std::function<void(ucp_conn_request_h)> accept);

  // Whether anything happened.
  bool progress();
  // Prepares descriptor() to become readable. False if there is already more to do.
  bool arm();
  int descriptor() const;

  void defer(std::function<void()> work) { deferred_.push_back(std::move(work)); }
  // Until a turn of progress() in which UCX had nothing to do.
  void defer_until_quiet(std::function<void()> work) { awaiting_quiet_.push_back(std::move(work)); }

  // Each calls `done` once, from progress(), however it ends.
  void send(ucp_ep_h endpoint, const void* header, std::size_t header_bytes, const void* data, std::size_t size_bytes,
            std::uint32_t flags, Done done);
  void receive(void* arrival, void* data, std::size_t size_bytes, Done done);
  // On a new endpoint, this ends when it has connected.
  void flush(ucp_ep_h endpoint, Done done);
  // Does not wait for the peer, and fails what is in flight.
  void close(ucp_ep_h endpoint, Done done);

  bool busy() const { return !requests_.empty() || !awaiting_quiet_.empty(); }

 private:
  struct Request {
    UcxWorker* worker;
    Done done;
    std::list<Request>::iterator self{};
  };

  ucp_request_param_t begin(Done done);
  static void submitted(ucs_status_ptr_t outcome, const ucp_request_param_t& parameters);
  static void finished(void* handle, ucs_status_t status, void* request);

  std::list<Request> requests_;  // these own buffers, so they outlive the worker
  std::deque<std::function<void()>> deferred_;
  std::vector<std::function<void()>> awaiting_quiet_;
  std::function<void(ucp_conn_request_h)> accept_;
  UcxContext context_;
  std::unique_ptr<ucp_worker, decltype(&ucp_worker_destroy)> worker_{nullptr, ucp_worker_destroy};
  std::unique_ptr<ucp_listener, decltype(&ucp_listener_destroy)> listener_{nullptr, ucp_listener_destroy};
};

}  // namespace shoal
