#pragma once

#include "client/futures/futures_link.hpp"
#include "client/mailbox.hpp"
#include "client/monitor/progress_bar.hpp"
#include "comm/links/transfer.hpp"
#include "comm/protocol/task_messages.hpp"

#include <shoal/task_arguments.hpp>

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

namespace shoal::detail {

using SharedBytes = std::shared_ptr<const std::string>;

class Futures;

struct PackedTask {
  std::string arguments{};  // see task_arguments.hpp
  std::vector<Ticket> inputs{};
};

// The body of a scattered value.
struct Upload {
  SharedBytes value{};
  std::size_t head_bytes = 0;  // that come before it

  std::span<const std::byte> body() const { return std::as_bytes(std::span(*value)).subspan(head_bytes); }
};

// These throw for an empty or inherited Future.
const std::shared_ptr<Futures>& owner_of(const Ticket& future);
std::shared_ptr<Watch> watch(const std::shared_ptr<Futures>& owner, std::vector<Ticket> futures, Goal goal);

// The owner's mutex guards these two. Their destructors take it, so none may be dropped under it, and
// both are made by make_process_bound.
struct FutureState {
  struct Listener {
    Watch* watch;
    std::size_t index;
  };

  explicit FutureState(std::shared_ptr<Futures> client) : owner(std::move(client)) {}
  FutureState(const FutureState&) = delete;
  FutureState& operator=(const FutureState&) = delete;
  ~FutureState();

  bool pending() const { return ended_as == 0; }

  std::shared_ptr<Futures> owner;
  tasks::TaskId id = 0;
  std::string_view name;       // of its function
  std::uint64_t ended_as = 0;  // its place in the order in which this client's tasks have ended
  tasks::Value value;          // its bytes never change once it has ended
  std::shared_ptr<const Error> error;
  bool skipped = false;
  bool fetching = false;
  bool mislaid = false;  // the scheduler has been asked where the value is now
  Upload upload;         // `value` says who is to fetch it
  std::vector<Listener> listeners;
};

struct Watch {
  Watch(std::shared_ptr<Futures> client, Goal wanted) : owner(std::move(client)), goal(wanted) {}
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  std::shared_ptr<Futures> owner;
  Goal goal;
  Outcome outcome;
  std::size_t remaining = 0;  // the futures that list it as a listener
  std::shared_ptr<const Error> error;
  std::deque<std::size_t> ended;  // for Goal::each: not yet given out
  std::optional<ProgressBar> bar;
  // If it is set, a lost value does not fail the call: this makes the call anew. It runs on the session's thread.
  std::function<std::shared_ptr<Watch>()> start_again;
  // Each keeps the watch alive.
  std::deque<std::pair<Handler<Outcome>, std::shared_ptr<Watch>>> waiters;
};

// A client's futures, and whoever waits for them. What they have to say to the scheduler gathers until the session's
// thread comes round. It outlives the session for as long as a future does.
class Futures : public std::enable_shared_from_this<Futures> {
 public:
  // Sends other messages with some orders, in one go. It runs on the session's thread.
  using Escort = std::function<void(Session&, const std::function<void()>& send_orders)>;
  struct ImportAddress {
    std::shared_ptr<Mailbox> mailbox;
    std::uint64_t cluster;
    RequestId request;
  };

  explicit Futures(Session& session);
  // The owner of the futures that a function finds in its arguments.
  Futures();

  // From any thread: futures.cpp

  // Tasks that keep chunks get no tickets.
  std::vector<Ticket> submit(const tasks::Kind& kind, std::span<PackedTask> tasks, Upload upload = {},
                             const Escort& escort = {});
  // Throws if the client has been closed or cut off.
  ImportAddress address_import();
  void cancel(FutureState& future);
  void forget(FutureState& future);
  bool pending(const FutureState& future);
  // Throws if the client has been closed or cut off.
  std::vector<std::string> worker_names();
  void require_own(const Ticket& future) const;

  // From any thread: futures_watch.cpp

  void listen(Watch& watch);
  void forget(Watch& watch);
  void wait(const std::shared_ptr<Watch>& watch, const Handler<Outcome>& handler);
  void stop_waiting(Watch& watch, const Handler<Outcome>& handler);

  // From any thread: futures_progress.cpp

  void show_progress(Watch& watch);

  // On the session's thread: futures_link.cpp

  bool receive(LinkId link, bool from_scheduler, const Message& message);
  void worker_cut_off(WorkerId worker);
  void break_off(const Error& reason);

 private:
  struct Answer {
    Handler<Outcome> handler;
    std::shared_ptr<Watch> watch;
    std::shared_ptr<const Error> error;
    Outcome outcome;
  };
  // Holds the mutex, and afterwards gives the answers that have come about and wakes the session.
  class Change {
   public:
    explicit Change(Futures& futures) : futures_(futures), lock_(futures.mutex_) {}
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change();

   private:
    Futures& futures_;
    std::unique_lock<std::mutex> lock_;
  };

  // Under the mutex.
  FutureState* find(tasks::TaskId id);
  tasks::Orders& outbox(std::size_t size_bytes = 0);
  void end(FutureState& future, std::shared_ptr<const Error> error = {});
  void drop_upload(FutureState& future);
  void take(tasks::Result result);
  void notify(FutureState& future, const SharedBytes& fetched = {});
  // False if the watch must go on listening.
  bool offer(FutureState& future, Watch& watch, std::size_t index, const SharedBytes& fetched);
  void answer(Watch& watch);
  void end_bar(Watch& watch, bool succeeded);
  void send_with(const Escort& escort);

  // On the session's thread.
  void flush(std::uint64_t round);
  void draw_bars();
  void fetch(tasks::TaskId id, const tasks::Value& place);
  void fetched(tasks::TaskId id, const tasks::Value& place, const SharedBytes& bytes);
  // Fails those who wait for the value now. It stays on its worker, for a later try.
  void cannot_fetch(tasks::TaskId id, const Error& cause);
  void send_upload(LinkId link, const msg::Fetch& request);

  Session* session_ = nullptr;
  std::shared_ptr<Mailbox> mailbox_;
  TransferId next_transfer_ = tasks::first_value_transfer;
  std::shared_ptr<void> bar_timer_;

  std::mutex mutex_;
  std::shared_ptr<const Error> broken_;
  std::map<WorkerId, std::string> workers_;
  std::set<std::string> names_;
  tasks::TaskId next_id_ = 0;
  std::uint64_t ends_ = 0;
  std::unordered_map<tasks::TaskId, FutureState*> futures_;
  std::map<tasks::AttemptId, FutureState*> uploads_;
  std::vector<Answer> answers_;
  std::set<Watch*> shown_;

  std::vector<tasks::Orders> orders_;
  std::size_t last_orders_bytes_ = 0;
  std::vector<tasks::TaskId> to_fetch_;
  bool flush_posted_ = false;
  std::uint64_t round_ = 0;  // a flush that was posted in an earlier one would overtake an escort
};

}  // namespace shoal::detail
