// What clients, the scheduler and workers say to each other. wire.fbs is the encoding.
#pragma once

#include "comm/protocol/monitor_messages.hpp"
#include "core/ir/plan.hpp"
#include "core/os/segment.hpp"

#include <shoal/cluster_info.hpp>
#include <shoal/error.hpp>

#include <variant>

namespace shoal {
namespace msg {

// Opening a link. Whoever connects speaks first, and gets a Hello without a token in return.
struct Hello {
  std::string token;
  std::optional<SegmentName> rings{};  // that the caller offers, and that the answer has opened
  bool has_ucx = false;
  std::string gpu_handle{};  // see GpuAccess::sample_handle()
  bool gpudirect = false;
};
// Ends a link at any time, with the reason.
struct Refused {
  Error error;
};

// Joining. The scheduler answers with a PeerJoined for each worker, then Welcome.
struct ClientJoin {};
struct WorkerJoin {
  WorkerInfo info{};
  std::string birth{};  // see birth_of()
};
struct Welcome {
  std::uint64_t cluster = 0;    // tells this cluster's chunks from another's
  RequestId first_request = 0;  // of a client
  std::string name{};           // of a worker
  std::int64_t timeout_ms = 0;  // after which a silent peer is lost
};
struct PeerJoined {
  WorkerId worker;
  std::string name;
  std::string address;
  std::int64_t memory_limit_bytes = 0;
};
struct PeerLeft {
  WorkerId worker;
  // Of one that was evicted, and may still be running.
  int pid = 0;
  std::string birth{};
};

// A client's computation: Submit, Placed if chunks travel to or from the client, then Finished or Failed. Each
// new attempt brings another Placed, also after Finished.
struct Submit {
  RequestId request;
  Graph graph;
  int priority = 0;
};
// A persisted array whose chunks are the values of futures. The tasks that keep them follow (tasks::Mode::keep).
struct Import {
  RequestId request;
  std::vector<std::int64_t> chunk_bytes{};
  std::vector<Home> homes{};
};
struct Delivery {
  std::uint32_t output;
  WorkerId worker;
  std::uint32_t export_index;
};
struct Placed {
  RequestId request = 0;
  RunId run = 0;
  std::vector<Delivery> deliveries{};  // to be fetched in this order
  std::vector<WorkerId> upload_to{};
};
struct Finished {
  RequestId request;
};
struct Failed {
  RequestId request;
  Error error;
};
// The client has every delivery.
struct Received {
  RequestId request;
};
// The graph will not run again, so the client may drop its uploads.
struct Forget {
  RequestId request;
};
// Stops the computation, and drops what it has kept, even if it has finished or failed.
struct Cancel {
  RequestId request;
};
struct Release {
  ChunkRange chunks;
};

// Questions. The scheduler passes InfoRequest on to every worker, so that the answer is current.
struct WhoHas {
  RequestId request;
  ChunkRange chunks;
  bool rebalances = false;  // the chunks go to their homes first
};
struct Holders {
  RequestId request;
  std::vector<WorkerId> workers;
};
struct InfoRequest {
  RequestId request;
};
struct Info {
  RequestId request;
  std::vector<WorkerInfo> workers;
};

// A worker answers a Plan with one of the first two, unless Abort comes first.
struct RunDone {
  RunId run;
  std::vector<BlockCost> costs{};
};
// Why another attempt may succeed.
enum class RetryReason : std::uint8_t { none, link, displaced, scratch };
// A client sends it too, if it cannot reach one of the run's workers.
struct RunFailed {
  RunId run;
  Error error;
  RetryReason retry_reason = RetryReason::none;
  std::int64_t scratch_bytes = 0;  // that one task has asked for
};
// A worker is about to start this task of the user's, once the scheduler has sent the message back; or has ended it.
struct Announce {
  RunId run;
  bool starting;
  std::uint32_t task = 0;  // a hash of its kernel and arguments, which is the same however its graph is planned
  std::string function{};
};
struct Abort {
  RunId run;
};

// Chunks are pulled. A client's Offer tells a worker which link to pull the run's uploads from.
struct Offer {
  RunId run;
};
enum class Destination : std::uint8_t { cpu_worker, gpu_worker, client_host, client_gpu };
constexpr bool is_host(Destination to) { return to == Destination::cpu_worker || to == Destination::client_host; }
constexpr bool is_client(Destination to) { return to >= Destination::client_host; }

// Asks a worker for an export, or a client for an upload. The one answer is the chunk or Missing.
struct Fetch {
  RunId run;
  std::uint32_t item;
  TransferId transfer;
  Destination destination = Destination::cpu_worker;
  std::optional<SharedRows> rows{};  // where a worker on the client's host may write the chunk instead of sending it
};
// The run has ended at the holder. The scheduler will say why.
struct Missing {
  TransferId transfer;
};

// A worker asks to leave. The scheduler moves its chunks to its peers, and then dismisses it. A worker whose
// device has broken sends a Dismiss of its own, with the cause.
struct Retire {};
struct Dismiss {
  std::optional<Error> error{};  // why its chunks were not handed over
};
// A client asks the whole cluster to stop.
struct Shutdown {};

// About futures: an encoded TaskMessage (task_messages.hpp), which its receiver verifies.
struct Tasks {
  std::vector<std::byte> bytes{};
};

}  // namespace msg

using Message =
    std::variant<msg::Hello, msg::Refused, msg::ClientJoin, msg::WorkerJoin, msg::Welcome, msg::PeerJoined,
                 msg::PeerLeft, msg::Submit, msg::Placed, msg::Finished, msg::Failed, msg::Cancel, msg::Release,
                 msg::WhoHas, msg::Holders, msg::InfoRequest, msg::Info, Plan, msg::RunDone, msg::RunFailed, msg::Abort,
                 msg::Offer, msg::Fetch, msg::Missing, msg::Retire, msg::Dismiss, msg::Shutdown, msg::Tasks,
                 msg::Received, msg::Forget, msg::Announce, msg::Monitor, msg::Import>;

// Null unless the message is a Monitor with such a body.
template <class Body>
Body* monitor_body(Message& message) {
  auto* monitoring = std::get_if<msg::Monitor>(&message);
  return monitoring != nullptr ? std::get_if<Body>(&monitoring->body) : nullptr;
}

// A state machine's instruction to its shell.
struct Send {
  LinkId link;
  Message message;
};

}  // namespace shoal
