#pragma once

#include "comm/protocol/task_messages.hpp"
#include "core/base/invariants.hpp"

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <unordered_map>

namespace shoal::tasks {

// The stored part of a value. Only the shell knows where its bytes are.
struct Body {
  std::int64_t size_bytes;
};
using SharedBody = std::shared_ptr<const Body>;

// A worker's logic for futures: the values that it holds, and its tasks from their arrival to their report. It has no
// socket, clock, thread or device.
class FutureWorkerState {
 public:
  struct Input {
    std::string bytes;
    SharedBody body;  // if it has one
  };
  struct ReadyTask {
    AttemptId attempt = 0;
    std::uint64_t queue = 0;
    std::shared_ptr<const Kind> kind{};
    bool announce = false;
    std::string arguments{};
    std::vector<Input> inputs{};
    std::uint64_t queued_in = 0;                        // the period
    const std::atomic<bool>* stop_requested = nullptr;  // from its start to its end
  };
  struct Outcome {
    Report::Status status = Report::Status::done;
    Errc code = Errc::task_failed;
    std::string bytes{};  // of the value, or the message of the error
    SharedBody body{};
    bool belongs_on_device = false;
  };
  // Each ends in one call of fetched() or cannot_fetch().
  struct Fetch {
    AttemptId value;
    std::uint64_t size_bytes;
    std::variant<WorkerId, LinkId> holder;  // a link leads to a client
    bool belongs_on_device = false;
  };

  void take(Assignments assignments);
  void offered(LinkId client, const Offer& offer);
  // Null if it failed.
  void fetched(const Fetch& fetch, const SharedBody& body);
  // This worker has no room for the value or for its link. The tasks that read it fail, and its holder is not blamed.
  void cannot_fetch(const Fetch& fetch, const Error& cause);
  // Ends a period, and hands back the tasks that have waited behind another for the whole of it.
  void end_period();

  // How many tasks could start now, each in a queue of its own.
  std::size_t startable() const { return startable_.size(); }
  std::optional<ReadyTask> start();
  void finished(const ReadyTask& task, Outcome outcome, std::int64_t duration_ns);

  std::vector<Fetch> take_fetches();
  std::vector<Reports> take_reports();

  // Null unless it is held.
  SharedBody find(AttemptId value) const;
  bool has_queued(std::uint64_t queue) const;
  bool any_behind_another() const;
  bool empty() const { return values_.empty() && fetching_.empty() && blocked_.empty() && queues_.empty(); }
  std::int64_t value_bytes() const { return value_bytes_; }
  std::int64_t tasks_run() const { return tasks_run_; }

 private:
  struct ClientQueue {
    std::deque<ReadyTask> tasks{};  // by priority
    AttemptId running = 0;
    std::atomic<bool> stop_requested = false;
  };
  struct Blocked {
    ReadyTask task;
    std::size_t missing;
  };
  struct Reader {
    AttemptId attempt;
    std::size_t input;
  };

  void accept(Assignment assignment, std::shared_ptr<const Kind> kind);
  std::vector<Reader>& fetch(const Fetch& fetch);
  void keep(AttemptId value, SharedBody body);
  void enqueue(ReadyTask task);
  void recall(std::vector<AttemptId> attempts);
  Reports& outbox(std::size_t size_bytes = 0);
  void report(AttemptId attempt, Report::Status status);
  // After each event.
  void check_invariants();

  Invariants invariants_;
  std::unordered_map<AttemptId, SharedBody> values_;
  std::unordered_map<AttemptId, std::vector<Reader>> fetching_;
  std::unordered_map<AttemptId, Blocked> blocked_;  // until their inputs are here
  std::map<std::uint64_t, ClientQueue> queues_;     // those that are running or have a queue
  std::deque<std::uint64_t> startable_;             // those that are not running, in turn
  std::uint64_t period_ = 0;
  std::int64_t value_bytes_ = 0;
  std::int64_t tasks_run_ = 0;

  std::vector<Fetch> fetches_;
  std::vector<Reports> reports_;
  std::size_t last_reports_bytes_ = 0;
};

}  // namespace shoal::tasks
