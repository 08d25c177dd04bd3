#include "comm/network.hpp"

#include "comm/address.hpp"
#include "comm/event_loop.hpp"
#include "comm/link.hpp"
#include "comm/queues.hpp"
#include "core/log.hpp"

#include <shoal/async.hpp>

#include <boost/asio/steady_timer.hpp>

#include <cstring>

namespace shoal {

using namespace std::chrono_literals;

class Network::Impl {
 public:
  struct Entry {
    std::shared_ptr<Link> link;
    Queues::Handle queue;
    std::shared_ptr<void> timer{};
    bool monitored = false;
  };

  Impl(UcxSettings chosen, std::string cluster_token, Events handlers)
      : settings(settings_in_force(std::move(chosen))),
        token(std::move(cluster_token)),
        events(std::move(handlers)),
        queues(open_ucx(settings), loop, on_active_message, this) {}

  // The link, unless it has been lost.
  Link* find(LinkId id) {
    const auto found = links.find(id);
    return found != links.end() && found->second.link->endpoint() != nullptr ? found->second.link.get() : nullptr;
  }

  LinkId open(const Queues::Handle& queue, const Link::Peer& peer) {
    const auto id = next_link++;
    const auto forward = [this, id](Message message) { events.message(id, std::move(message)); };
    const auto forget = [this, id](const Error& reason) {
      std::erase_if(by_endpoint, [id](const auto& entry) { return entry.second == id; });
      const auto gone = links.extract(id);
      if (closing) return;
      if (gone) suspect_queue_of(*gone.mapped().link);
      events.lost(id, reason);
    };
    try {
      auto link = Link::open(*queue, peer, token, {forward, forget});
      by_endpoint[link->endpoint()] = id;
      links.emplace(id, Entry{std::move(link), queue});
    } catch (const Error& error) {
      queues.first()->defer([forget, error] { forget({Errc::connection_lost, error.what()}); });
    }
    return id;
  }

  void accept(ucp_conn_request_h request, const std::string& host) {
    const auto id = open(callers_apart && !closing ? queues.for_caller(request, host) : queues.first(), request);
    if (find(id) == nullptr) return;
    links.at(id).timer = loop.after(60s, [this, id] {
      if (auto* link = find(id); link != nullptr && !link->trusted()) {
        link->lose({Errc::permission_denied, "the peer presented no valid token"});
      }
    });
  }

  static std::chrono::milliseconds ping_interval(std::chrono::milliseconds timeout) {
    return std::clamp(timeout / 4, 1ms, 1000ms);
  }

  static bool check_alive(Link& link, std::chrono::milliseconds timeout) {
    if (link.ping() * ping_interval(timeout) < timeout) return true;
    link.lose(make_error(Errc::connection_lost, "no answer for {} ms", timeout.count()));
    return false;
  }

  bool shares_queue_apart(const Link& link) const { return &link.worker() == apart.get() && link.uses_shared_memory(); }

  // The lost link's peer may have died in the middle of a send.
  void suspect_queue_of(const Link& lost) {
    queues.distrust(lost.worker());
    if (shares_queue_apart(lost)) checking_apart = loop.after(0ms, [this] { check_queue_apart(); });
  }

  // If the queue is blocked, these pings go unanswered.
  void check_queue_apart() {
    bool any = false;
    for (const auto& [id, entry] : links) {
      if (find(id) == nullptr || !shares_queue_apart(*entry.link)) continue;
      if (!entry.link->awaits_peer()) entry.link->ping();
      any = true;
    }
    if (!any) renew_apart();
  }

  // Gives later links a new queue, and loses those of the old one's worker.
  void renew_apart() {
    auto fresh = queues.make();
    if (!fresh) return;
    for (const auto& [id, entry] : links) {
      if (entry.queue == apart) entry.link->lose({Errc::connection_lost, "another peer was lost"});
    }
    apart = std::move(fresh);
    checking_apart.reset();
  }

  void monitor(LinkId id, std::chrono::milliseconds timeout, const std::function<bool()>& matters) {
    if (find(id) == nullptr) return;
    links.at(id).monitored = true;
    links.at(id).timer = loop.after(ping_interval(timeout), [=, this] {
      if (auto* link = find(id); link != nullptr && matters()) check_alive(*link, timeout);
      monitor(id, timeout, matters);
    });
  }

  void monitor_the_rest(std::chrono::milliseconds timeout) {
    peer_timeout = std::min<std::chrono::milliseconds>(timeout, std::chrono::years(1));  // twice that must not overflow
    monitor_of_the_rest = loop.after(ping_interval(timeout), [=, this] {
      bool may_be_blocked = false;
      for (const auto& [id, entry] : links) {
        auto& link = *entry.link;
        if (entry.monitored || link.endpoint() == nullptr || !link.awaits_peer()) continue;
        if (!check_alive(link, timeout) && shares_queue_apart(link)) may_be_blocked = true;
      }
      if (may_be_blocked) renew_apart();
      monitor_the_rest(timeout);
    });
  }

  void close_everything() {
    closing = true;
    const auto deadline = std::chrono::steady_clock::now() + 1s;
    while ((!links.empty() || loop.is_busy()) && std::chrono::steady_clock::now() < deadline) {
      for (const auto& [id, entry] : links) entry.link->lose({Errc::cancelled, "closed"});
      loop.progress();
    }
  }

  UcxSettings settings;
  std::string token;
  Events events;
  EventLoop loop;
  Queues queues;
  Queues::Handle apart;  // see keep_later_links_apart()
  std::unordered_map<LinkId, Entry> links;
  std::unordered_map<ucp_ep_h, LinkId> by_endpoint;
  std::shared_ptr<void> monitor_of_the_rest;
  std::shared_ptr<void> checking_apart;
  std::chrono::milliseconds peer_timeout = 60s;
  LinkId next_link = 1;
  bool callers_apart = false;
  bool closing = false;

 private:
  static ucs_status_t on_active_message(void* impl, const void* header, std::size_t header_bytes, void* arrival,
                                        std::size_t size_bytes, const ucp_am_recv_param_t* parameters) {
    auto& self = *static_cast<Impl*>(impl);
    if (header_bytes != sizeof(Frame) || (parameters->recv_attr & UCP_AM_RECV_ATTR_FIELD_REPLY_EP) == 0) {
      return UCS_ERR_REJECTED;
    }
    const auto found = self.by_endpoint.find(parameters->reply_ep);
    if (found == self.by_endpoint.end()) return UCS_ERR_REJECTED;
    Frame frame;
    std::memcpy(static_cast<void*>(&frame), header, sizeof frame);
    if (frame.kind != Frame::Kind::ping && frame.kind != Frame::Kind::pong) self.loop.note_work();
    const bool is_here = (parameters->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) == 0;
    const auto& link = self.links.at(found->second).link;
    link->worker().defer([=] { link->arrived(frame, arrival, size_bytes, is_here); });
    // UCS_OK would drop a rendezvous while its sender sees success.
    return UCS_INPROGRESS;
  }
};

Network::Network(UcxSettings chosen, std::string token, Events events)
    : impl_(std::make_unique<Impl>(std::move(chosen), std::move(token), std::move(events))) {}

Network::~Network() { impl_->close_everything(); }

const UcxSettings& Network::settings() const { return impl_->settings; }
std::vector<std::string> Network::resources() const { return impl_->queues.first()->resources(); }

std::string Network::listen(const std::string& host, std::uint16_t port) {
  return impl_->queues.first()->listen(format_address(host, port),
                                       [this, host](ucp_conn_request_h request) { impl_->accept(request, host); });
}

LinkId Network::connect(const std::string& address) {
  const auto resolved = resolve(address);
  logging::debug("connecting to {}", address);
  return impl_->open(impl_->apart ? impl_->apart : impl_->queues.first(), resolved);
}

void Network::keep_later_links_apart() { impl_->renew_apart(); }
void Network::keep_callers_apart() { impl_->callers_apart = true; }

std::vector<std::string> Network::transports(LinkId link) const {
  const auto* found = impl_->find(link);
  return found != nullptr ? found->transports() : std::vector<std::string>();
}

void Network::close(LinkId link, const Error& reason) {
  if (auto* found = impl_->find(link)) found->lose(reason);
}

void Network::close_all_but(LinkId kept, const Error& reason) {
  for (const auto& [id, entry] : impl_->links) {
    if (id != kept) entry.link->lose(reason);
  }
}

void Network::monitor(LinkId link, std::chrono::milliseconds timeout, const std::function<bool()>& matters) {
  impl_->monitor(link, timeout, matters);
}
void Network::monitor_the_rest(std::chrono::milliseconds timeout) { impl_->monitor_the_rest(timeout); }

void Network::send(LinkId link, const Message& message) {
  if (auto* found = impl_->find(link)) found->send(message);
}

void Network::send_chunk(LinkId link, TransferId transfer, std::span<const std::byte> chunk, Route route,
                         TransferDone done) {
  if (auto* found = impl_->find(link)) return found->send_chunk(transfer, chunk, route, std::move(done));
  impl_->queues.first()->defer([done = std::move(done)] { done(TransferOutcome::lost); });
}

void Network::fetch(LinkId link, const msg::Fetch& request, std::span<std::byte> into, TransferDone done) {
  if (auto* found = impl_->find(link)) return found->fetch(request, into, std::move(done));
  impl_->queues.first()->defer([done = std::move(done)] { done(TransferOutcome::lost); });
}

std::chrono::milliseconds Network::time_to_drain(TransferOutcome outcome) const {
  // For the copies that a sender had started when it died or closed its link.
  if (outcome == TransferOutcome::cut_off) return 200ms;
  // By twice the timeout, a sender that may be alive has either seen the link close or been evicted.
  return outcome == TransferOutcome::abandoned ? 2 * impl_->peer_timeout : 0ms;
}

void Network::hold_back(std::shared_ptr<const void> buffer, TransferOutcome outcome) const {
  if (time_to_drain(outcome) == 0ms) return;
  // Nobody waits for such a buffer, and nobody evicts a client that has stopped, so it stays for longer.
  const auto time =
      std::max<std::chrono::milliseconds>(time_to_drain(outcome), outcome == TransferOutcome::cut_off ? 1s : 120s);
  const auto timer = std::make_shared<boost::asio::steady_timer>(detail::timer_thread(), time);
  timer->async_wait([timer, buffer = std::move(buffer)](const auto&) {});
}

void Network::post(std::function<void()> work) { impl_->loop.post(std::move(work)); }

std::shared_ptr<void> Network::after(std::chrono::milliseconds delay, std::function<void()> work) {
  return impl_->loop.after(delay, std::move(work));
}

void Network::run() {
  impl_->loop.run(impl_->events.after_events, impl_->events.has_work_in_flight);
  impl_->close_everything();
}

void Network::stop() { impl_->loop.stop(); }

}  // namespace shoal
