// Times ordinary programs on one worker, and prints a line of JSON for each. compare_programs.py reads those lines.
#include "options.hpp"
#include "pattern.hpp"
#include "trace_table.hpp"

#include <shoal/client.hpp>

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <iostream>

namespace programs {
namespace {

using namespace shoal;
using Clock = std::chrono::steady_clock;
using Json = nlohmann::ordered_json;

constexpr int traced_calls = 3;

Program program_of(const Case& wanted) {
  for (const auto& group : groups(wanted.divisor)) {
    const auto found = std::ranges::find(group.programs, wanted.program, &Program::name);
    if (found != group.programs.end()) return *found;
  }
  throw std::logic_error("there is no program " + wanted.program);
}

Stored store_inputs(const Client& client, const Program& program) {
  Stored stored;
  stored.client = &client;
  int seed = 0;
  for (const auto& input : program.inputs) {
    auto values = values_of(input, ++seed);
    if (seed == 1 && program.arrange) {
      const auto arranged = program.arrange(values);
      values = arranged.chunks() == values.chunks() ? arranged : arranged.rechunk(values.chunks());
    }
    if (input.on_host) {
      stored.indexes = client.compute(values).to_vector<std::int64_t>();
    } else {
      stored.arrays.push_back(client.persist(values));
    }
  }
  return stored;
}

Json compute_digest(const Client& client, const Array& result) {
  const auto [weighted_sum, sum_of_squares, sample] = digest_of(result);
  const auto values = client.evaluate({}, {weighted_sum, sum_of_squares, sample}).values;
  const auto shape = result.shape();
  return {{"shape", std::vector(shape.begin(), shape.end())},
          {"dtype", to_string(result.dtype())},
          {"weighted_sum", values[0].item<double>()},
          {"sum_of_squares", values[1].item<double>()},
          {"sample", values[2].to_vector<double>()}};
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Json measure(const Client& client, const Case& measured, const Options& options) {
  const auto program = program_of(measured);
  const auto stored = store_inputs(client, program);

  Results results;
  const auto time_call_ms = [&] {
    results.clear();
    const auto start = Clock::now();
    results = client.evaluate(program.step(stored), {}).kept;  // a persist of several arrays
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  };
  const auto first_ms = time_call_ms();
  std::vector<double> times_ms;
  const auto deadline = Clock::now() + std::chrono::duration<double>(options.seconds);
  while (times_ms.size() < 3 || Clock::now() < deadline) times_ms.push_back(time_call_ms());

  const auto median_ms = median(times_ms);
  Json line{{"median_ms", median_ms}, {"first_ms", first_ms}, {"iterations", times_ms.size()}};
  for (const auto& result : program.checked ? program.checked(results) : results) {
    line["digests"].push_back(compute_digest(client, result));
  }

  const bool traces = !options.trace_folder.empty();
  if (options.explain || traces) {
    std::cerr << "\n== " << measured.program << ", " << measured.size << ": " << median_ms << " ms\n";
  }
  if (options.explain) {
    for (const auto& result : program.step(stored)) std::cerr << result << '\n' << client.explain(result) << '\n';
  }
  if (traces) {
    const auto path = options.trace_folder / (measured.program + "-" + measured.size + ".json");
    client.start_trace();
    for (int call = 0; call < traced_calls; ++call) time_call_ms();
    client.stop_trace(path);
    print_trace_table(std::cerr, path, traced_calls);
  }
  return line;
}

// Whether every case has a time.
bool measure_all(const Options& options) {
  if (!options.trace_folder.empty()) std::filesystem::create_directories(options.trace_folder);
  bool all_have_times = true;
  for (auto next = options.cases.begin(); next != options.cases.end();) {
    // A failure may have cost the worker, so the cases after a failure get a new cluster.
    const auto cluster = LocalCluster::start({.device = options.device, .n_workers = 1});
    const auto client = Client::connect(cluster);
    const auto device = client.info().workers.at(0).device_name;
    for (bool failed = false; !failed && next != options.cases.end(); ++next) {
      Json line{{"program", next->program}, {"size", next->size}, {"device", device}, {"version", SHOAL_VERSION}};
      alarm(options.case_limit_s);
      try {
        line.update(measure(client, *next, options));
      } catch (const std::exception& error) {
        line["problem"] = error.what();
        failed = true;
        all_have_times = false;
      }
      alarm(0);
      std::cout << line.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n' << std::flush;
    }
  }
  return all_have_times;
}

}  // namespace
}  // namespace programs

// Exits with 1 if a case failed, and with 2 if no further case could be tried.
int main(int argc, char** argv) try {
  return programs::measure_all(programs::parse_options({argv + 1, argv + argc})) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
