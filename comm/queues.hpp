#pragma once

#include "comm/ucx_worker.hpp"

#include <memory>
#include <vector>

namespace shoal {

class EventLoop;

// The UCP workers of one network. Each has one queue in shared memory, to which all its peers on the host write, and a
// peer that dies in the middle of a send blocks that queue for good. So a network may spread its links over several.
class Queues {
 public:
  // Each link holds one for the queue that it is on. None may outlast the Queues.
  using Handle = std::shared_ptr<UcxWorker>;

  // How many are on offer to callers at a time. Each costs every turn of the loop a poll.
  static constexpr std::size_t max_for_callers = 16;
  // A queue takes 4.2 MB of /dev/shm, and a container may have only 64. Workers and clients need theirs more.
  static bool has_room_to_spare();

  // Every queue hands its active messages to `receive`, with `argument`.
  Queues(UcxContext context, EventLoop& loop, ucp_am_recv_callback_t receive, void* argument);
  ~Queues();
  Queues(const Queues&) = delete;
  Queues& operator=(const Queues&) = delete;

  const Handle& first() const { return first_; }
  // Null, with a warning, if UCX cannot make one. It goes when its handles have gone and its requests have ended.
  Handle make();

  // A new queue, or past the limits the one with the fewest links. The first if the caller cannot share our memory.
  // A caller on this host calls from the numeric address that it calls.
  Handle for_caller(ucp_conn_request_h request, const std::string& called_host);
  // A link on it has been lost, so it may be blocked, and gets no more callers.
  void distrust(const UcxWorker& queue);

 private:
  std::unique_ptr<UcxWorker> open();
  void sweep_soon();

  UcxContext context_;
  EventLoop& loop_;
  ucp_am_recv_callback_t receive_;
  void* argument_;
  Handle first_;
  std::vector<std::weak_ptr<UcxWorker>> for_callers_;
  std::vector<std::unique_ptr<UcxWorker>> retired_;
  std::shared_ptr<void> sweeping_;
};

}  // namespace shoal
