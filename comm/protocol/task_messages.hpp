// What clients, the scheduler and workers say to each other about futures. task_wire.fbs is the encoding. Each message
// carries everything of its kind that has come up since the last.
#pragma once

#include "comm/protocol/messages.hpp"
#include "core/ir/function_ref.hpp"

namespace shoal::tasks {

// Each client counts up from its first request, so a task's inputs have smaller ids than it has.
using TaskId = std::uint64_t;
// One handing of a task to a worker, counted from 1. It also names the value that it makes, so that a late message
// about a lost value cannot be taken for one about its replacement.
using AttemptId = std::uint64_t;

inline constexpr std::size_t max_inline_bytes = 1024;  // a value up to this size travels with the messages
inline constexpr std::size_t max_value_bytes = std::size_t{1} << 30;  // unless the value is one array
inline constexpr std::size_t max_array_bytes = std::size_t{1} << 48;
inline constexpr std::size_t max_argument_bytes = std::size_t{256} << 20;  // of a task's arguments that are no futures
// A sender starts another message when one has this many rows or bytes.
inline constexpr std::size_t batch_rows = 2048;
inline constexpr std::size_t batch_bytes = std::size_t{1} << 20;

enum class Mode : std::uint8_t {
  call,     // the function, in its turn
  run,      // the function, beside the client's other tasks
  load,     // the function's library
  hold,     // only bring the inputs to the worker
  scatter,  // the client has the value: `arguments`, and then an upload if it is large
  lend,     // the value is a persisted chunk
  keep,     // the one input becomes a chunk of an array that a msg::Import has announced. No client holds it
};

// What the tasks of one submit or map share.
struct Kind {
  Mode mode = Mode::call;
  FunctionRef function{};
  std::vector<std::string> workers{};  // empty for any
  int priority = 0;
  int retries = 0;

  bool operator==(const Kind&) const = default;
};

// From a client. The lists take effect in this order.
struct Order {
  TaskId task = 0;
  std::uint32_t kind = 0;
  std::string arguments{};  // see task_arguments.hpp
  std::vector<TaskId> inputs{};
  std::uint64_t upload_bytes = 0;
};
// A value could not be fetched from this worker, or uploaded to it.
struct Miss {
  AttemptId value = 0;
  std::uint64_t worker = 0;
};
struct Orders {
  std::vector<Kind> kinds{};
  std::vector<Order> tasks{};
  std::vector<TaskId> cancels{};
  std::vector<TaskId> releases{};
  std::vector<Miss> misses{};
};

// A value is `bytes`, followed by its body if that is stored on a worker. The body of an array is its elements, which
// are therefore a chunk as they stand.
struct Value {
  std::string bytes{};
  AttemptId stored_as = 0;  // zero if it has no body
  WorkerId holder = 0;
  std::uint64_t size_bytes = 0;    // of the body
  bool belongs_on_device = false;  // or else a GPU worker keeps the body in host memory
};

// To a client. One that names a holder may be followed by others about the same task.
struct Result {
  enum class Status : std::uint8_t {
    done,
    failed,   // the value's bytes are the message
    skipped,  // it was for one worker, which has left
    upload,   // offer the scattered value to this holder
  };

  TaskId task = 0;
  Status status = Status::done;
  Errc code = Errc::task_failed;
  Value value{};
};
struct Results {
  std::vector<Result> results{};
};

// To a worker. The lists take effect in this order.
struct Assignment {
  AttemptId attempt = 0;
  std::uint64_t queue = 0;  // the tasks of one queue run one after another
  std::uint32_t kind = 0;
  bool announce = false;  // when its turn comes, say so instead of running it
  std::string arguments{};
  std::vector<Value> inputs{};
};
// The body of the value is also this persisted chunk from now on.
struct Kept {
  AttemptId value = 0;
  RequestId graph = 0;
  std::uint64_t output = 0;
};
struct Assignments {
  std::vector<std::string> plugins{};
  std::vector<Kept> kept{};
  std::vector<AttemptId> frees{};
  std::vector<Value> copies{};  // to fetch and keep
  std::vector<Kind> kinds{};
  std::vector<Assignment> tasks{};
  std::vector<AttemptId> recalls{};  // to hand back, or to tell to stop if they have started
};

// From a worker. Every Assignment gets exactly one Report.
struct Report {
  enum class Status : std::uint8_t {
    done,
    failed,     // `bytes` are the message
    returned,   // it was recalled, an input could not be fetched, or other tasks had the memory
    overdue,    // it has waited long behind others, and may start sooner elsewhere
    announced,  // it would start now
  };

  AttemptId attempt = 0;
  Status status = Status::done;
  Errc code = Errc::task_failed;
  std::string bytes{};
  std::optional<std::uint64_t> stored_bytes{};  // of the value's body, if it has one
  std::int64_t duration_ns = 0;
  bool belongs_on_device = false;
};
struct Reports {
  std::vector<AttemptId> arrivals{};  // values that it has fetched, and keeps until they are freed
  std::vector<Miss> misses{};
  std::vector<Report> reports{};
};

// From a client to a worker, which answers with a Fetch.
struct Offer {
  AttemptId value = 0;
  std::uint64_t size_bytes = 0;
};

using TaskMessage = std::variant<Orders, Results, Assignments, Reports, Offer>;

msg::Tasks encode(const TaskMessage& message);
// Throws unless it is well formed, with every index in range and every size within its limit.
TaskMessage decode(const msg::Tasks& message);

// Stored values are pulled as chunks are. Their transfers have ids of their own, since they share links with chunks.
inline constexpr std::uint32_t value_item = UINT32_MAX;
inline constexpr TransferId first_value_transfer = TransferId{1} << 63;
inline const msg::Fetch* as_value_fetch(const Message& message) {
  const auto* fetch = std::get_if<msg::Fetch>(&message);
  return fetch != nullptr && fetch->item == value_item ? fetch : nullptr;
}

}  // namespace shoal::tasks
