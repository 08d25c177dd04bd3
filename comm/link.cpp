#include "comm/link.hpp"

#include "comm/token.hpp"
#include "core/log.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace shoal {
namespace {

// Up to here a chunk rides in the message itself. A rendezvous between GPUs has a fixed cost far above a small copy.
constexpr std::size_t max_eager_chunk_bytes = 8192;
constexpr std::size_t max_hello_bytes = 4096;

ucp_ep_params_t parameters_for(const Link::Peer& peer) {
  ucp_ep_params_t parameters{};
  if (const auto* address = std::get_if<SocketAddress>(&peer)) {
    parameters.field_mask = UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR;
    parameters.flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER;
    parameters.sockaddr = {address->get(), address->size_bytes};
  } else {
    parameters.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST;
    parameters.conn_request = std::get<ucp_conn_request_h>(peer);
  }
  return parameters;
}

}  // namespace

std::shared_ptr<Link> Link::open(UcxWorker& worker, const Peer& peer, std::string token, Events events) {
  auto link = std::make_shared<Link>(worker, std::move(events));
  auto parameters = parameters_for(peer);
  parameters.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
  parameters.err_mode = UCP_ERR_HANDLING_MODE_PEER;
  parameters.err_handler.arg = link.get();
  parameters.err_handler.cb = [](void* failed, ucp_ep_h, ucs_status_t status) {
    auto self = static_cast<Link*>(failed)->shared_from_this();
    self->has_failed_ = true;
    self->worker_.defer([self, status] { self->break_down(status); });
  };
  check_ucx(ucp_ep_create(worker.get(), &parameters, &link->endpoint_), "connect");
  if (std::holds_alternative<ucp_conn_request_h>(peer)) {
    link->expected_token_ = std::move(token);
  } else {
    link->hold_frames_until_connected();
    link->send(msg::Hello{std::move(token)});
  }
  return link;
}

// UCX would hold them too, and move them to the lanes that the handshake settles on. But if it cannot open one, as when
// the peer has just died, it sends through a null pointer. An accepted link only answers, so its lanes are open by
// then. With cuda_ipc the flush also waits for the copies that other links have queued so far.
void Link::hold_frames_until_connected() {
  const auto unsent = std::make_shared<std::vector<Unsent>>();
  unsent_ = unsent;
  worker_.flush(endpoint_, [self = shared_from_this(), unsent](ucs_status_t status) {
    if (status != UCS_OK) return self->break_down(status);
    self->unsent_.reset();
    for (auto& [frame, body, flags, done] : *unsent) {
      self->send_frame(frame, body, flags, std::move(done));
    }
  });
}

std::vector<std::string> Link::transports() const {
  if (endpoint_ == nullptr) return last_transports_;
  std::array<ucp_transport_entry_t, 64> lanes{};
  ucp_ep_attr_t attributes{};
  attributes.field_mask = UCP_EP_ATTR_FIELD_TRANSPORTS;
  attributes.transports = {lanes.data(), lanes.size(), sizeof(ucp_transport_entry_t)};
  if (ucp_ep_query(endpoint_, &attributes) != UCS_OK) return {};
  std::set<std::string> names;
  for (const auto& lane : std::span(lanes).first(attributes.transports.num_entries)) {
    if (lane.transport_name != nullptr) names.insert(lane.transport_name);
  }
  return {names.begin(), names.end()};
}

bool Link::uses_shared_memory() const { return std::ranges::any_of(transports(), has_queue_in_shared_memory); }

void Link::send(const Message& message) {
  auto encoded = encode_message(message, &sent_structures_);
  const Frame frame{.number = sent_++};
  sent_since_ping_ = true;
  send_frame(frame, encoded.bytes, 0,
             [self = shared_from_this(), owner = std::move(encoded.owner)](ucs_status_t status) {
               if (status != UCS_OK) self->break_down(status);
             });
}

void Link::send_chunk(TransferId transfer, std::span<const std::byte> chunk, Route route, TransferDone done) {
  const Frame frame{.kind = route == Route::written ? Frame::Kind::written : Frame::Kind::chunk, .number = transfer};
  const bool eager = chunk.size() <= max_eager_chunk_bytes || route == Route::host_to_gpu;
  const auto flags = eager ? UCP_AM_SEND_FLAG_EAGER : UCP_AM_SEND_FLAG_RNDV;
  ++transfers_;
  send_frame(frame, chunk, flags, [self = shared_from_this(), eager, done = std::move(done)](ucs_status_t status) {
    --self->transfers_;
    if (status == UCS_OK && !eager) self->unanswered_pings_ = 0;
    done(status == UCS_OK ? TransferOutcome::done : TransferOutcome::lost);
    if (status != UCS_OK) self->break_down(status);
  });
}

void Link::fetch(const msg::Fetch& request, std::span<std::byte> into, TransferDone done) {
  expected_.emplace(request.transfer, Expected{into, std::move(done)});
  send(request);
}

int Link::ping() {
  send_signal(Frame::Kind::ping);
  sent_since_ping_ = false;
  return unanswered_pings_++;
}

void Link::send_signal(Frame::Kind kind) {
  send_frame({.kind = kind}, {}, 0, [](ucs_status_t) {});
}

void Link::send_frame(const Frame& frame, std::span<const std::byte> body, std::uint32_t flags, UcxWorker::Done done) {
  if (const auto unsent = unsent_.lock()) return unsent->push_back({frame, body, flags, std::move(done)});
  // On an endpoint that has failed, UCX may try again for ever, inside the call.
  if (has_failed_) return worker_.defer([done = std::move(done)] { done(UCS_ERR_CONNECTION_RESET); });
  worker_.send(endpoint_, &frame, sizeof frame, body.data(), body.size(), flags, std::move(done));
}

void Link::arrived(const Frame& frame, void* arrival, std::size_t size_bytes, bool is_here) {
  unanswered_pings_ = 0;
  const bool listening = endpoint_ != nullptr && !refused_;
  const bool understood = listening && frame.version == protocol_version;
  if (understood && frame.kind == Frame::Kind::message)
    return receive_message(frame.number, arrival, size_bytes, is_here);
  if (understood && frame.kind == Frame::Kind::chunk) return receive_chunk(frame.number, arrival, size_bytes);

  ucp_am_data_release(worker_.get(), arrival);
  if (understood && frame.kind == Frame::Kind::ping) send_signal(Frame::Kind::pong);
  if (understood && frame.kind == Frame::Kind::written) {
    if (auto found = expected_.extract(frame.number)) {
      worker_.defer([done = std::move(found.mapped().done)] { done(TransferOutcome::written); });
    }
  }
  if (!listening || understood) return;
  const auto mismatch = make_error(Errc::version_mismatch, "the peer speaks version {} of shoal's protocol, not {}",
                                   frame.version, protocol_version);
  // The refusal's own frame tells the peer, whatever it makes of the body.
  trusted() ? lose(mismatch) : refuse(mismatch);
}

void Link::receive_message(std::uint64_t number, void* arrival, std::size_t size_bytes, bool is_here) {
  // Messages behind the Hello may be large, and may arrive first, but they cannot come before it in the sequence.
  if (size_bytes > (!trusted() && number == 0 ? max_hello_bytes : max_message_bytes)) {
    ucp_am_data_release(worker_.get(), arrival);
    return lose(make_error(Errc::invalid_argument, "the peer sent a message of {} bytes, past the limit", size_bytes));
  }
  if (is_here) {
    const auto* start = static_cast<const std::byte*>(arrival);
    received_.try_emplace(number, start, start + size_bytes);
    ucp_am_data_release(worker_.get(), arrival);
    return deliver_in_order();
  }
  auto bytes = std::make_shared<std::vector<std::byte>>(size_bytes);
  worker_.receive(arrival, bytes->data(), size_bytes, [self = shared_from_this(), number, bytes](ucs_status_t status) {
    if (status != UCS_OK) return self->break_down(status);
    self->received_.emplace(number, std::move(*bytes));
    self->deliver_in_order();
  });
}

void Link::receive_chunk(TransferId transfer, void* arrival, std::size_t size_bytes) {
  const auto found = expected_.find(transfer);
  if (found == expected_.end() || found->second.into.size() != size_bytes) {
    ucp_am_data_release(worker_.get(), arrival);
    return lose({Errc::invalid_argument, "the peer sent a chunk that was not asked for"});
  }
  auto [into, done] = std::move(expected_.extract(found).mapped());
  ++transfers_;
  worker_.receive(arrival, into.data(), size_bytes,
                  [self = shared_from_this(), done = std::move(done)](ucs_status_t status) {
                    --self->transfers_;
                    // An answer to a ping may be queued behind many chunks.
                    if (status == UCS_OK) self->unanswered_pings_ = 0;
                    if (status == UCS_OK) return done(TransferOutcome::done);
                    self->break_down(status);
                    done(self->broke_down_ ? TransferOutcome::cut_off : TransferOutcome::abandoned);
                  });
}

void Link::deliver_in_order() {
  while (endpoint_ != nullptr && !refused_ && received_.contains(delivered_)) {
    Message message;
    try {
      message = decode_message(received_.extract(delivered_++).mapped(), &received_structures_);
    } catch (const std::exception&) {
      return lose(current_error(Errc::invalid_argument));
    }
    deliver(std::move(message));
  }
}

void Link::deliver(Message message) {
  if (expected_token_) {
    const auto* hello = std::get_if<msg::Hello>(&message);
    if (hello == nullptr || !same_token(hello->token, *expected_token_)) {
      return refuse({Errc::permission_denied, "the token is not this cluster's"});
    }
    expected_token_.reset();
  } else if (const auto* refused = std::get_if<msg::Refused>(&message)) {
    lose(refused->error);
  } else if (const auto* missing = std::get_if<msg::Missing>(&message)) {
    if (auto found = expected_.extract(missing->transfer)) found.mapped().done(TransferOutcome::missing);
  } else {
    events_.message(std::move(message));
  }
}

// Closing now could drop the answer, so the peer closes, or the time allowed for a Hello runs out.
void Link::refuse(const Error& reason) {
  logging::info("refused a connection: {}", reason.what());
  refused_ = true;
  received_.clear();
  send(msg::Refused{reason});
}

void Link::break_down(ucs_status_t status) {
  broke_down_ = broke_down_ || endpoint_ != nullptr;
  lose({Errc::connection_lost, ucs_status_string(status)});
}

void Link::lose(const Error& reason) {
  if (endpoint_ == nullptr) return;
  auto self = shared_from_this();
  last_transports_ = transports();
  const auto close = [self, endpoint = std::exchange(endpoint_, nullptr)] {
    self->worker_.close(endpoint, [self](ucs_status_t) {});
  };
  std::vector<Unsent> unsent;
  if (const auto held = std::exchange(unsent_, {}).lock()) {
    unsent.swap(*held);
    // After a step of the handshake, UCX takes the flush up again in its next turn, even if the endpoint has gone.
    worker_.defer_until_quiet(close);
  } else {
    close();
  }
  worker_.defer([self, reason, unsent = std::move(unsent)] {
    for (const auto& frame : unsent) frame.done(UCS_ERR_CANCELED);
    for (auto& [transfer, expected] : std::exchange(self->expected_, {})) expected.done(TransferOutcome::lost);
    self->events_.lost(reason);
  });
}

}  // namespace shoal
