#pragma once

#include "dashboard/snapshot.hpp"
#include "tests/support/awkward_text.hpp"

namespace shoal::test {

inline Snapshot two_workers() {
  return {.workers = {{"w0", awkward, "CPU", {1, 100, 2, 3, 4}, {{"w0", "w1", "tcp", 500, 500'000'000}}},
                      {.name = "w1", .silent = true}},
          .runs = {{7, {3, 10}}},
          .errors = {{0, awkward}}};
}

}  // namespace shoal::test
