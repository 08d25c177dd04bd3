#include "tests/support/hardware.hpp"
#include "tests/support/shell.hpp"

#include <nlohmann/json.hpp>

namespace shoal::test {

TEST_ON_BOTH_DEVICES("shoal bench stencil verifies its step, and moves only halos") {
  const auto ran =
      run_shell("shoal bench stencil --size 200 --chunk-size 100 --workers 2 --iterations 3 --json --device " +
                std::string(to_string(device)));
  REQUIRE(ran.status == 0);
  const auto row = nlohmann::json::parse(ran.out)["results"][0];
  CHECK(row["workload"] == "stencil");
  // Each of the four chunks gets a row of the other worker's, and the corners at its ends.
  CHECK(row["moved_bytes"] >= 4 * 100 * 8);
  CHECK(row["moved_bytes"] <= 4 * 102 * 8);
}

}  // namespace shoal::test
