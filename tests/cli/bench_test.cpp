#include "tests/support/hardware.hpp"
#include "tests/support/shell.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace shoal::test {

TEST_ON_BOTH_DEVICES("shoal bench times and verifies every workload, quietly") {
  const auto ran =
      run_shell("shoal bench --size 200 --chunk-size 50 --workers 2 --iterations 5 --disable-nvlink --json --device " +
                std::string(to_string(device)));
  CHECK(ran.err.empty());
  REQUIRE(ran.status == 0);
  const auto report = nlohmann::json::parse(ran.out);
  CHECK_FALSE(contains(report["transports"], "cuda_ipc"));
  std::map<std::string, std::int64_t> moved;
  for (const auto& row : report["results"]) {
    CHECK(row["min_ms"] <= row["median_ms"]);
    CHECK(row["median_ms"] <= row["p99_ms"]);
    const bool has_floor = !contains("col_sum frame_sum arange_sum", row["workload"]) || row["workload"] == "sum";
    CHECK(row["floor_ratio"].is_number() == (device == DeviceKind::cuda && has_floor));
    moved[row["workload"]] = row["moved_bytes"];
  }
  for (const auto* name : {"resident", "transpose_sum", "transpose_mul", "where", "fetch", "sum", "mean", "slice",
                           "col_sum", "frame_sum", "arange_sum", "black_scholes", "standardise"})
    CHECK(moved.contains(name));
  CHECK(moved.at("generate") == 0);
  CHECK(moved.at("exchange") == 4 * 50 * 50 * 8);
}

TEST_ON_BOTH_DEVICES("shoal bench verifies the workloads that run only when they are named") {
  const auto ran = run_shell(
      "shoal bench fetch fetch_into map submit transfer --size 64 --chunk-size 16 --workers 2 --iterations 2 "
      "--patterned --json --device " +
      std::string(to_string(device)));
  REQUIRE(ran.status == 0);
  const auto results = nlohmann::json::parse(ran.out)["results"];
  CHECK(results[1]["sample"].size() == 32 * 32);
  CHECK(results[1]["sample"] == results[0]["sample"]);
  CHECK(results[2]["sample"].back() == 62);
  CHECK(results[3]["sample"].back() == 42);
  CHECK(results[4]["moved_bytes"] == 4 * 16 * 16 * 8);
}

TEST_ON_BOTH_DEVICES("shoal bench verifies a rechunk and a chain of stencil steps") {
  const auto ran = run_shell(
      "shoal bench rechunk jacobi_steps --size 320 --chunk-size 80 --workers 2 --iterations 1 --json --device " +
      std::string(to_string(device)));
  REQUIRE(ran.status == 0);
  const auto results = nlohmann::json::parse(ran.out)["results"];
  CHECK(results[0]["moved_bytes"] == 320 * 320 * 8 / 2);
  CHECK(results[1]["workload"] == "jacobi_steps");
}

TEST_ON_BOTH_DEVICES("shoal bench verifies the library's routines, whether their input is tall, wide or tiny") {
  for (const std::string sizes : {"--size 211 --chunk-size 50 --second-size 12",
                                  "--size 30 --chunk-size 8 --second-size 500", "--size 1 --second-size 1"}) {
    const auto ran =
        run_shell("shoal bench svd fft col_mask col_gather --workers 2 --iterations 2 --patterned --json " + sizes +
                  " --device " + std::string(to_string(device)));
    INFO(sizes << ": " << ran.err);
    REQUIRE(ran.status == 0);
    const auto report = nlohmann::json::parse(ran.out);
    CHECK(sizes.ends_with(" " + report["second_size"].dump()));
    REQUIRE(report["results"].size() == 4);
    CHECK(report["results"][3]["workload"] == "col_gather");
    CHECK(report["results"][3]["sample"].size() == std::min(report["second_size"].get<std::size_t>(), 32UL));
  }
}

TEST_ON_BOTH_DEVICES("shoal bench verifies a merge, a group-by and a shuffle, whatever their sizes and shares") {
  for (const auto& [flags, merged] : std::map<std::string, std::string>{
           {"--size 5000 --chunk-size 1200", "5000 rows in 5 partitions, of which 1500 match"},
           {"--size 700 --chunk-size 100 --frac-match 1 --unique-ratio 1",
            "700 rows in 7 partitions, of which 700 match"},
           {"--size 1", "in 1 partition,"}}) {
    const auto ran = run_shell("shoal bench merge groupby shuffle --workers 2 --iterations 2 --json " + flags +
                               " --device " + std::string(to_string(device)));
    INFO(flags << ": " << ran.err);
    REQUIRE(ran.status == 0);
    const auto results = nlohmann::json::parse(ran.out)["results"];
    REQUIRE(results.size() == 3);
    CHECK(contains(results[0]["table"], merged));
  }
}

TEST_ON_BOTH_DEVICES("shoal bench --scaling doubles the workers, and ends with all of them") {
  const auto ran = run_shell("shoal bench --scaling --size 64 --workers 3 --iterations 1 --json --device " +
                             std::string(to_string(device)));
  REQUIRE(ran.status == 0);
  const auto results = nlohmann::json::parse(ran.out)["results"];
  REQUIRE(results.size() == 15);
  const auto rate = [](const nlohmann::json& row) {
    return row["work"].get<double>() / row["workers"].get<double>() / row["median_ms"].get<double>();
  };
  for (std::size_t first = 0; const auto* name : {"dot", "rechunk", "jacobi", "cg_step", "k_means"}) {
    for (std::size_t more = 0; more < 3; ++more) {
      const auto& row = results[first + more];
      CHECK(row["workload"] == name);
      CHECK(row["workers"] == 1 + more);
      CHECK((row["moved_bytes"] > 0) == (more > 0));
      CHECK(std::abs(row["efficiency"].get<double>() * rate(results[first]) / rate(row) - 1) < 1e-9);
    }
    first += 3;
  }
}

TEST_CASE("shoal bench --scaling explains its efficiency, and warns of more workers than cores") {
  const auto ran = run_shell(
      "core=$(taskset -cp $$ | grep -o '[0-9]*$')\n"
      "taskset -c $core shoal bench --scaling --size 8 --workers 2 --iterations 1 --device cpu");
  REQUIRE(ran.status == 0);
  CHECK(contains(ran.out, "Warning: there are more workers (2) than cores (1)"));
  CHECK(contains(ran.out, "Efficiency is"));
}

TEST_CASE("shoal bench --scaling refuses what it would ignore") {
  for (const std::string extra : {"sum", "--cluster-file none", "--second-size 5", "--frac-match 1", "--unique-ratio 1",
                                  "--patterned", "--trace none", "--plot none"}) {
    const auto ran = run_shell("shoal bench --scaling " + extra);
    CHECK(ran.status != 0);
    CHECK(contains(ran.err, "--scaling has its own workloads and clusters"));
  }
}

TEST_CASE("shoal bench prints a table, and logs when asked to") {
  const auto ran = run_shell(
      "SHOAL_LOG_LEVEL=INFO shoal bench dot --size 10 --chunk-size 4 --workers 1 --iterations 1 --device cpu");
  CHECK(contains(ran.out, "median ms"));
  CHECK(contains(ran.err, "a worker joined"));
}

TEST_CASE("a bad command line is an error that names the argument") {
  for (const std::string bad : {"--size 0", "--size 1.5", "--frac-match 0", "--unique-ratio nan", "--device tpu",
                                "--device-memory-limit lots", "sorting"}) {
    const auto ran = run_shell("shoal bench " + bad);
    CHECK(ran.status == 2);
    CHECK(ran.out.empty());
    CHECK(contains(ran.err, bad.substr(0, bad.find(' '))));
  }
}

}  // namespace shoal::test
