#include "dashboard/metrics.hpp"

#include "tests/dashboard/two_workers.hpp"
#include "tests/support/shell.hpp"

#include <catch2/catch_test_macros.hpp>

namespace shoal::test {

TEST_CASE("metrics give each tier and pair, and escape their labels") {
  const auto text = metrics_text(two_workers());
  for (const std::string line :
       {"shoal_workers 2", "shoal_graph_tasks_left 7", "# TYPE shoal_worker_tasks_total counter",
        R"(shoal_worker_up{worker="w0",host="a\"b\\c??",device="CPU"} 1)",
        R"(shoal_worker_up{worker="w1",host="",device=""} 0)",
        R"(shoal_worker_memory_bytes{worker="w0",tier="disk"} 3)",
        R"(shoal_transfer_bytes_total{from="w0",to="w1"} 500)",
        R"(shoal_transfer_seconds_total{from="w0",to="w1"} 0.5)"}) {
    CAPTURE(line);
    CHECK(contains(text, "\n" + line + "\n"));
  }
  CHECK_FALSE(contains(text, R"(limit_bytes{worker="w1"})"));
}

}  // namespace shoal::test
