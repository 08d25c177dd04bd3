// What is said for the sake of those who monitor a cluster. wire.fbs is the encoding.
#pragma once

#include "core/base/timeline.hpp"
#include "core/ir/graph.hpp"

#include <variant>

namespace shoal {
namespace monitor {

struct Load {
  std::int64_t used_bytes = 0;
  std::int64_t limit_bytes = 0;  // zero when unknown
  std::int64_t spilled_host_bytes = 0;
  std::int64_t spilled_disk_bytes = 0;
  std::int64_t tasks_run = 0;
  std::int64_t value_bytes = 0;
};

// All the chunks that one worker has sent to another.
struct Traffic {
  std::string from{};
  std::string to{};
  std::string transports{};  // what carried the last large chunk
  std::int64_t size_bytes = 0;
  std::int64_t busy_ns = 0;  // during which at least one was on its way

  double bytes_per_second() const {
    return busy_ns > 0 ? static_cast<double>(size_bytes) * 1e9 / static_cast<double>(busy_ns) : 0;
  }
};

struct TasksLeft {
  RunId run = 0;
  std::int64_t count = 0;
};

// The scheduler polls a worker, only while somebody looks, and the worker answers with a Sample.
struct Poll {
  bool record = false;  // spans, until the next Poll
};
struct Sample {
  std::int64_t clock_ns = 0;
  Load load{};
  std::vector<TasksLeft> runs{};
  std::vector<Traffic> traffic{};
  Timeline timeline{};  // since the last Sample
};

// From a worker to another, before the first Fetch on a link.
struct Introduce {
  std::string name{};
};

// A client asks how far the graph of this request has come. It gets no answer while that is not running.
struct AskProgress {};
struct Progress {
  std::int64_t done = 0;
  std::int64_t total = 0;
};

// A client gets Findings for each of these, or Failed.
enum class Question : std::uint8_t { traffic, start_trace, stop_trace };
struct Ask {
  Question question = Question::traffic;
};
struct Findings {
  std::vector<Traffic> traffic{};
  Timeline timeline{};
};

// The scheduler places the graph, and runs nothing.
struct Rehearse {
  Graph graph{};
};
struct Rehearsed {
  std::int64_t moved_bytes = 0;       // between workers
  std::vector<std::int64_t> tasks{};  // for each worker
};

}  // namespace monitor

namespace msg {

struct Monitor {
  using Body = std::variant<monitor::Poll, monitor::Sample, monitor::Introduce, monitor::AskProgress, monitor::Progress,
                            monitor::Ask, monitor::Findings, monitor::Rehearse, monitor::Rehearsed>;

  RequestId request = 0;  // of a client
  Body body{};
};

}  // namespace msg
}  // namespace shoal
