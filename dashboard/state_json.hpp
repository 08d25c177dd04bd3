#pragma once

#include "dashboard/history.hpp"

namespace shoal {

// What a page asks to see of the task stream.
struct StreamQuery {
  std::int64_t length_ns = 10'000'000'000;
  std::optional<std::int64_t> end_ns{};  // by default, that of the latest work
  std::int64_t columns = 1000;
};

// All that page.js draws. Its size is bounded, but for a row for each worker.
std::string state_json(const Snapshot& snapshot, History& history, const StreamQuery& query);

}  // namespace shoal
