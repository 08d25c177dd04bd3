#pragma once

#include "comm/address.hpp"
#include "comm/codec.hpp"
#include "comm/transfer.hpp"
#include "comm/ucx_worker.hpp"

#include <map>
#include <unordered_map>
#include <variant>

namespace shoal {

inline constexpr std::uint32_t protocol_version = 3;

// The header of every active message. Its layout is the same in every version of the protocol.
struct Frame {
  enum class Kind : std::uint32_t { message, chunk, ping, pong, written };

  std::uint32_t version = protocol_version;
  Kind kind = Kind::message;
  std::uint64_t number = 0;  // a message's place in the sequence, or a chunk's transfer
};

// One UCP endpoint: messages in order, and chunks between the buffers of the two sides.
class Link : public std::enable_shared_from_this<Link> {
 public:
  struct Events {
    std::function<void(Message)> message;
    std::function<void(const Error&)> lost;  // once, and nothing follows it
  };

  // Whom to connect to, or to accept.
  using Peer = std::variant<SocketAddress, ucp_conn_request_h>;

  // Throws if the peer is known to be gone. An accepted link hears nothing before a Hello with the token.
  static std::shared_ptr<Link> open(UcxWorker& worker, const Peer& peer, std::string token, Events events);

  Link(UcxWorker& worker, Events events) : worker_(worker), events_(std::move(events)) {}

  UcxWorker& worker() const { return worker_; }
  ucp_ep_h endpoint() const { return endpoint_; }
  // Those of its lanes, also once it is lost.
  std::vector<std::string> transports() const;
  bool uses_shared_memory() const;
  bool trusted() const { return !expected_token_; }

  void send(const Message& message);
  void send_chunk(TransferId transfer, std::span<const std::byte> chunk, Route route, TransferDone done);
  void fetch(const msg::Fetch& request, std::span<std::byte> into, TransferDone done);

  // Asks for a sign of life, and returns how many calls ago the last one came.
  int ping();
  // Whether this end needs the peer to be alive: a transfer is in flight, or nothing shows that a message got through.
  bool awaits_peer() const { return transfers_ > 0 || !expected_.empty() || sent_since_ping_ || unanswered_pings_ > 0; }

  // Takes over UCX's descriptor of the data, which is the data itself if that `is_here` already.
  void arrived(const Frame& frame, void* arrival, std::size_t size_bytes, bool is_here);

  // Ends the transfers, then reports the loss.
  void lose(const Error& reason);

 private:
  struct Expected {
    std::span<std::byte> into;
    TransferDone done;
  };

  struct Unsent {
    Frame frame;
    std::span<const std::byte> body;
    std::uint32_t flags;
    UcxWorker::Done done;
  };

  void hold_frames_until_connected();
  void break_down(ucs_status_t status);
  void send_signal(Frame::Kind kind);
  void send_frame(const Frame& frame, std::span<const std::byte> body, std::uint32_t flags, UcxWorker::Done done);
  void receive_message(std::uint64_t number, void* arrival, std::size_t size_bytes, bool is_here);
  void receive_chunk(TransferId transfer, void* arrival, std::size_t size_bytes);
  void deliver_in_order();
  void deliver(Message message);
  void refuse(const Error& reason);

  UcxWorker& worker_;
  Events events_;
  ucp_ep_h endpoint_ = nullptr;  // null once lost
  std::vector<std::string> last_transports_;
  std::optional<std::string> expected_token_;
  std::weak_ptr<std::vector<Unsent>> unsent_;  // while connecting; they own the link, so its flush owns them
  bool refused_ = false;
  bool has_failed_ = false;  // as UCX has said, though earlier work may still be ahead of break_down()
  bool broke_down_ = false;  // rather than being closed from here
  int unanswered_pings_ = 0;
  bool sent_since_ping_ = false;
  std::size_t transfers_ = 0;  // of chunks, in UCX's hands
  std::uint64_t sent_ = 0;
  std::uint64_t delivered_ = 0;
  std::map<std::uint64_t, std::vector<std::byte>> received_;  // a small message can overtake a large one
  std::unordered_map<TransferId, Expected> expected_;
  SentStructures sent_structures_;
  ReceivedStructures received_structures_;
};

}  // namespace shoal
