#pragma once

#include "comm/links/peers.hpp"
#include "worker/futures/value_memory.hpp"

namespace shoal {

class Recorder;

namespace tasks {

// Sends and fetches the bodies of values. A body that has no place on the device passes through host memory outside
// any limit, so only some megabytes of those are on their way at a time.
class ValueTransfers {
 public:
  using Fetch = FutureWorkerState::Fetch;
  // Without a body or a cause, the holder did not deliver.
  using Fetched = std::function<void(const Fetch&, const SharedBody&, const std::optional<Error>& own_cause)>;

  ValueTransfers(DeviceKind device, ValueMemory& memory, Network& network, Peers& peers, Recorder& recorder,
                 Fetched fetched);

  // A null body is answered with Missing.
  void send(LinkId link, const msg::Fetch& request, const SharedBody& body);
  void fetch(const Fetch& fetch);

  void add_to(WorkerInfo& info) const;

 private:
  // Starts transfers in order, as earlier ones end.
  class Turnstile {
   public:
    // Each start is followed by one leave().
    void enter(std::int64_t size_bytes, std::function<void()> start);
    void leave(std::int64_t size_bytes);

   private:
    void let_through();

    std::deque<std::pair<std::int64_t, std::function<void()>>> waiting_;
    std::int64_t bytes_in_flight_ = 0;
    bool is_letting_through_ = false;
  };

  void send_bytes(LinkId link, const msg::Fetch& request, std::span<const std::byte> bytes, bool from_gpu,
                  std::function<void()> ended);
  void fetch_to_host(const Fetch& fetch);
  void end_fetch(const Fetch& fetch, const SharedBody& body, const std::optional<Error>& own_cause = {});
  // Calls `arrived` on success, and else ends the fetch.
  void receive(const Fetch& fetch, Bytes into, bool on_gpu, std::shared_ptr<const void> owner,
               std::function<void()> arrived);

  bool on_gpu_;
  ValueMemory& memory_;
  Network& network_;
  Peers& peers_;
  Recorder& recorder_;
  Fetched fetched_;
  Turnstile spilled_sends_;
  Turnstile fetches_;
  TransferId next_transfer_ = first_value_transfer;
  std::int64_t bytes_sent_ = 0;
  std::int64_t bytes_received_ = 0;
};

}  // namespace tasks
}  // namespace shoal
