#include "client/session.hpp"

#include "client/arrays/client_device.hpp"
#include "cluster/transports.hpp"
#include "comm/protocol/dispatch.hpp"
#include "core/os/descriptor_limit.hpp"
#include "core/os/process_limits.hpp"
#include "device/copy_streams.hpp"

#include <future>
#include <utility>

namespace shoal::detail {
namespace {

Error closed() { return {Errc::cancelled, "the client has been closed"}; }

Transports transports_for(const Contact& contact, const ClientDevice* gpu) {
  require_descriptors(1, "another client");
  return client_transports(contact.transports, interface_towards(contact.address),
                           gpu != nullptr ? std::optional(gpu->device().info().pci_id) : std::nullopt);
}

}  // namespace

Session::Session(const Contact& contact, std::chrono::milliseconds timeout, const std::stop_token& stop,
                 std::shared_ptr<ClientDevice> gpu)
    : contact_(contact),
      timeout_(timeout),
      gpu_(std::move(gpu)),
      network_(transports_for(contact, gpu_.get()), contact.token,
               {.message = std::bind_front(&Session::on_message, this),
                .lost = std::bind_front(&Session::on_lost, this),
                .has_work_in_flight = [this] { return !calls_.empty(); }},
               gpu_ ? open_copy_streams(gpu_->device().info()) : nullptr),
      peers_(network_),
      uploads_(network_, peers_, std::bind_front(&Session::tell_scheduler, this)),
      mailbox_(std::make_shared<Mailbox>(network_, *this)),
      futures_(make_futures(*this)),
      scheduler_(network_.connect(contact_.address)) {
  tell_scheduler(msg::ClientJoin{});
  network_.ping_peer(scheduler_, timeout);
  const auto serve = [this] {
    if (gpu_) gpu_->device().attach_thread();
    network_.run();
  };
  starting_threads(0, [&] { thread_ = std::thread(serve); });

  std::unique_lock lock(joining_);
  changed_.wait(lock, stop, [this] { return next_request_ != 0 || broken_; });
  if (next_request_ != 0) return;
  const auto error = broken_.value_or(Error(Errc::cancelled, "connecting was cancelled"));
  lock.unlock();
  close();
  throw Error(error);
}

Session::~Session() { close(); }

Session& Session::reaching(std::optional<int> gpu) {
  if (!gpu) return *this;
  const std::scoped_lock lock(closing_);
  if (closed_) return *this;
  if (!beside_.contains(*gpu)) {
    const auto connect = [&, device = ClientDevice::of(gpu)] {
      device->device().attach_thread();
      return std::make_unique<Session>(contact_, timeout_, std::stop_token(), device);
    };
    beside_.emplace(*gpu, std::async(std::launch::async, connect).get());
  }
  return *beside_.at(*gpu);
}

std::optional<Error> Session::loss() {
  const std::scoped_lock lock(joining_);
  return broken_;
}

void Session::begin(Mailbox& mailbox, const std::shared_ptr<Call>& call) {
  // Dropped on the session's thread, their releases would queue behind all the later steps of a loop.
  const auto inputs = std::exchange(call->held_until_posted, {});
  if (mailbox.post([call](Session& session) { session.start(call); })) return;
  call->ended(*call, std::make_exception_ptr(closed()));
}

void Session::close() {
  const std::scoped_lock lock(closing_);
  closed_ = true;
  for (const auto& [gpu, other] : beside_) other->close();
  const auto last_letter = [](Session& session) {
    session.break_off(closed());
    session.network_.stop();
  };
  if (mailbox_->post(last_letter, true)) thread_.join();
}

void Session::supersede(const Error& cause) {
  mailbox_->supersede(cause);
  for (const auto& [gpu, other] : beside_) other->supersede(cause);
}

void Session::start(const std::shared_ptr<Call>& call) {
  const auto request = call->request;
  calls_[request] = call;
  if (broken_) return fail(request, *broken_);
  if (const auto timeout = call->timeout) {
    call->timer = network_.after(
        *timeout, [=, this] { fail(request, make_error(Errc::cancelled, "timed out after {} ms", timeout->count())); });
  }
  call->start(*this);
}

void Session::fail(RequestId request, const Error& error) {
  if (pending(request)) tell_scheduler(msg::Cancel{request});
  end(request, std::make_exception_ptr(error));
}

void Session::end(RequestId request, std::exception_ptr error) {
  const auto entry = calls_.extract(request);
  if (!entry) return;
  auto& call = *entry.mapped();
  call.timer.reset();
  call.ending(!error);
  std::exchange(call.ended, {})(call, error ? call.explain(std::move(error)) : nullptr);
}

void Session::on_message(LinkId link, Message message) {
  if (deliver(*futures_, link, link == scheduler_, message)) return;
  if (link == scheduler_) return on_scheduler_message(std::move(message));
  dispatch<msg::WorkerToClient>(message, [&](const msg::Fetch& fetch) { uploads_.send(link, fetch); });
}

void Session::on_scheduler_message(Message message) {
  const auto answer = [&](RequestId request) {
    const auto found = calls_.find(request);
    if (found == calls_.end()) return;
    const auto call = found->second;
    call->receive(*this, scheduler_, std::move(message));
  };
  dispatch<msg::SchedulerToClient>(
      message,
      [&](const msg::Welcome& welcome) {
        network_.ping_other_peers(std::chrono::milliseconds(welcome.timeout_ms));
        const std::scoped_lock lock(joining_);
        cluster_ = welcome.cluster;
        next_request_ = welcome.first_request;
        changed_.notify_all();
      },
      [&](msg::PeerJoined& peer) {
        peers_.joined(std::move(peer));
        note_capacity();
        for (const auto& call : calls()) call->worker_joined(*this);
      },
      [&](const msg::PeerLeft& peer) {
        peers_.left(peer.worker);
        note_capacity();
      },
      [&](const msg::Placed& placed) {
        uploads_.offer(placed);
        answer(placed.request);
      },
      [&](const msg::Failed& failed) { fail(failed.request, failed.error); },
      [&](const msg::Forget& forget) { uploads_.forget(forget.request); },
      [&](const msg::Finished& finished) { answer(finished.request); },
      [&](const msg::Holders& holders) { answer(holders.request); },
      [&](const msg::Info& info) { answer(info.request); },
      [&](const msg::Monitor& report) {
        dispatch<monitor::SchedulerToClient>(
            report.body, [&](const monitor::Progress&) { answer(report.request); },
            [&](const monitor::Findings&) { answer(report.request); },
            [&](const monitor::Rehearsed&) { answer(report.request); });
      },
      HandledElsewhere<msg::Tasks>());
}

// While there is no worker, the last ones are the best guess at the next.
void Session::note_capacity() {
  const auto least = peers_.least_memory_limit();
  if (!least) return;
  worker_count_ = std::ssize(peers_);
  least_memory_bytes_ = *least;
}

void Session::on_lost(LinkId link, const Error& reason) {
  if (link == scheduler_) {
    const bool joined = next_request_ != 0;
    const auto code = !joined && reason.code() == Errc::connection_lost ? Errc::unavailable : reason.code();
    const bool never_answered = !joined && std::string_view(reason.what()).starts_with("no answer");
    break_off(make_error(code, "{} the scheduler at {}: {}{}", joined ? "lost" : "cannot connect to", contact_.address,
                         reason.what(), never_answered ? " (a cluster of shoal 0.3.0 never answers; restart it)" : ""));
  } else if (const auto worker = peers_.link_lost(link)) {
    worker_cut_off(*futures_, *worker);
    uploads_.cut_off(*worker, make_error(Errc::connection_lost, "the client lost its connection to {}: {}",
                                         peers_.name(*worker), reason.what()));
  }
}

void Session::break_off(const Error& reason) {
  {
    const std::scoped_lock lock(joining_);
    broken_ = reason;
    changed_.notify_all();
  }
  detail::break_off(*futures_, reason);
  uploads_.clear();
  for (const auto& call : calls()) fail(call->request, reason);
}

std::vector<std::shared_ptr<Call>> Session::calls() const {
  std::vector<std::shared_ptr<Call>> all;
  all.reserve(calls_.size());
  for (const auto& [request, call] : calls_) all.push_back(call);
  return all;
}

}  // namespace shoal::detail
