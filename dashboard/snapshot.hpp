#pragma once

#include "comm/protocol/monitor_messages.hpp"

#include <optional>

namespace shoal {

struct Stretch {
  std::int64_t from_ns = 0;
  std::int64_t to_ns = 0;

  bool operator==(const Stretch&) const = default;
};

// The cluster at one moment. Times are on the scheduler's clock.
struct Snapshot {
  // Long work that has not ended.
  struct Running {
    std::string name{};
    Activity activity = Activity::kernel;
    std::int64_t start_ns = 0;
  };
  struct Worker {
    std::string name{};
    std::string host{};
    std::string device{};
    monitor::Load load{};
    std::vector<monitor::Traffic> traffic{};
    bool silent = false;  // it did not answer in time, so its figures are older
    std::vector<Running> running{};
  };
  struct Run {
    RunId id = 0;
    monitor::Progress tasks{};
    std::int64_t start_ns = 0;
  };
  struct Incident {
    std::int64_t at_ns = 0;  // the last time
    std::string text{};
    std::int64_t count = 1;
  };
  struct Counts {
    std::int64_t clients = 0;
    std::int64_t graphs_finished = 0;
    std::int64_t errors = 0;
    std::int64_t workers_lost = 0;
    // Of submitted tasks:
    std::int64_t tasks_pending = 0;
  };

  std::int64_t now_ns = 0;
  std::vector<Worker> workers{};
  std::vector<Run> runs{};
  std::vector<Incident> errors{};  // the latest, oldest first
  Counts counts{};
  Timeline timeline{};  // what no earlier snapshot has had
  // The time for which workers record without a break, even if nobody looks again.
  std::optional<Stretch> recorded{};
};

// How much a look at the cluster asks of it.
enum class Depth {
  alive,     // only that the scheduler answers
  counters,  // the workers are polled once
  spans,     // they also record, for some seconds from now
};

}  // namespace shoal
