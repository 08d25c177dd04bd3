// Plans the programs of modelled_programs.hpp for clusters of any size with the real planner, and prints what
// predict.hpp makes of the plans. With --check it holds the model against real runs on CPU workers instead.
#include "core/base/byte_size.hpp"
#include "core/ir/dims.hpp"
#include "model_check.hpp"
#include "planned_call.hpp"

#include <shoal/shoal.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace {

using namespace shoal;
using namespace shoal::model;

constexpr auto usage =
    "usage: cluster_model [--check] [--size N] [--chunk-size N] [PROGRAM...] [WORKERS...]\n"
    "  --check       compare with real runs on CPU workers (default: 2 3 4 6 8 of them, and --size 4096)\n"
    "  --size        the side of the square that each worker holds (default: 16384)\n"
    "  --chunk-size  the side of a chunk (default: a quarter of that)\n"
    "  PROGRAM       dot, rechunk, jacobi, cg_step, k_means, sort, rfft2, qr or mask, without --check (default: all)\n"
    "  WORKERS       1 to 9999 (default: 8 64 512)";

struct Arguments {
  bool check = false;
  cli::Scale scale;
  std::vector<std::string> programs;
  std::vector<std::int64_t> worker_counts;
};

std::int64_t count_in(const std::string& word, std::size_t most_digits) {
  const bool is_count =
      !word.empty() && word.size() <= most_digits && word.find_first_not_of("0123456789") == std::string::npos;
  if (!is_count || std::stoi(word) == 0) throw std::runtime_error(usage);
  return std::stoi(word);
}

Arguments parse(const std::vector<std::string>& words) {
  Arguments arguments;
  std::optional<std::int64_t> size;
  std::optional<std::int64_t> chunk_size;
  const auto known = modelled_programs({});
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--check") {
      arguments.check = true;
    } else if ((*word == "--size" || *word == "--chunk-size") && word + 1 != words.end()) {
      auto& value = *word == "--size" ? size : chunk_size;
      value = count_in(*++word, 6);
    } else if (std::ranges::count(known, *word, &ModelledProgram::name) > 0) {
      arguments.programs.push_back(*word);
    } else {
      arguments.worker_counts.push_back(count_in(*word, 4));
    }
  }
  if (arguments.check && !arguments.programs.empty()) throw std::runtime_error(usage);
  arguments.scale.size = size.value_or(arguments.check ? 4096 : cli::Scale::full_size);
  arguments.scale.chunk_size = chunk_size.value_or(ceil_div(arguments.scale.size, cli::Scale::chunks_along_a_side));
  if (arguments.worker_counts.empty())
    arguments.worker_counts =
        arguments.check ? std::vector<std::int64_t>{2, 3, 4, 6, 8} : std::vector<std::int64_t>{8, 64, 512};
  return arguments;
}

// The least time in which each worker can send an equal part of its share to every other.
double all_to_all_seconds(double bytes, std::int64_t workers, const Speeds& speeds) {
  const auto all = static_cast<double>(workers);
  const auto near = std::min<double>(all, speeds.workers_per_host);
  return bytes / all / all * std::max((near - 1) / speeds.peer_speed, (all - near) / speeds.network_speed);
}

// Seconds: with planning and messages free, of a repeated call, and of a first call.
using Times = std::array<double, 3>;

struct Simulated {
  std::int64_t workers = 0;
  PlannedCall call{};
  double peer_bytes = 0;
  double network_bytes = 0;
  double imbalance = 0;  // of the runs, each weighted by its time
  Times times{};
};

Simulated simulate(const ModelledProgram& program, std::int64_t workers, const Speeds& speeds) {
  Simulated simulated{workers, plan_call(program, static_cast<WorkerIndex>(workers), speeds)};
  auto free_messages = speeds;
  free_messages.message_time = 0;
  double alone = 0;
  for (const auto& run : simulated.call) {
    const auto prediction = predict(run.plans, std::vector<double>(workers), free_messages);
    const auto seconds = std::ranges::max(prediction.ends);
    alone += seconds;
    simulated.peer_bytes += prediction.peer_bytes;
    simulated.network_bytes += prediction.network_bytes;
    simulated.imbalance += prediction.imbalance * seconds;
  }
  simulated.imbalance = alone > 0 ? simulated.imbalance / alone : 1;
  const auto repeated = call_seconds(simulated.call, &PlannedRun::repeated, speeds);
  const bool is_replayed = std::ranges::any_of(simulated.call, &PlannedRun::is_replayed);
  simulated.times = {alone, repeated,
                     is_replayed ? call_seconds(simulated.call, &PlannedRun::first, speeds) : repeated};
  return simulated;
}

std::string bytes_text(double bytes) { return format_bytes(std::llround(bytes)); }

std::string costs_cells(const HostCosts& costs) {
  double bytes = 0;
  for (const auto& plan : costs.plans) bytes += plan.size_bytes;
  return fmt::format("{:.2f} | {:.2f} | {}", costs.client * 1e3, costs.scheduler_with_encoding() * 1e3,
                     bytes_text(bytes));
}

// A row for each run.
std::string costs_rows(const std::string& name, const PlannedCall& call) {
  std::string rows;
  for (int number = 0; const auto& run : call) {
    std::int64_t tasks = 0;
    std::size_t transfers = 0;
    for (const auto& plan : run.plans) {
      tasks += std::ranges::count(plan.part.nodes(), Source::task, &Node::source);
      transfers += plan.remotes.size();
    }
    rows += fmt::format("| `{}` | {} | {} | {} | {} | {} | {} | {} |\n", name, run.plans.size(), ++number, tasks,
                        transfers, bytes_text(run.fetched_bytes), costs_cells(run.first),
                        run.is_replayed ? costs_cells(run.repeated) : "not kept | |");
  }
  return rows;
}

// With the efficiency against one worker, or for an exchange the multiple of its time on the links.
std::string times_row(const ModelledProgram& program, const Simulated& simulated, double work_alone,
                      const Times& times_alone) {
  const auto workers = simulated.workers;
  const auto cell = [&](std::size_t which) {
    const auto seconds = simulated.times.at(which);
    if (workers == 1) return fmt::format("{:.2f}", seconds * 1e3);
    if (program.exchanged_bytes > 0) {
      const auto links = all_to_all_seconds(program.exchanged_bytes, workers, {});
      return fmt::format("{:.2f} ({:.2f} × links)", seconds * 1e3, seconds / links);
    }
    const auto efficiency =
        cli::parallel_efficiency({workers, program.work, seconds}, {1, work_alone, times_alone.at(which)});
    return fmt::format("{:.2f} ({:.0f}%)", seconds * 1e3, 100 * efficiency);
  };
  return fmt::format("| `{}` | {} | {} | {} | {:.2f} | {} | {} | {} |\n", program.name, workers,
                     bytes_text(simulated.peer_bytes), bytes_text(simulated.network_bytes), simulated.imbalance,
                     cell(0), cell(1), cell(2));
}

// Returns whether every program could be planned.
bool report(const Arguments& arguments) {
  std::string costs;
  std::string refusals;
  fmt::print(
      "| Simulated | Workers | Within hosts | Between hosts | Busiest / mean | Workers alone, ms | Repeated call, ms | "
      "First call, ms |\n|---|--:|--:|--:|--:|--:|--:|--:|\n");
  const auto baselines = modelled_programs(arguments.scale);
  for (std::size_t index = 0; index < baselines.size(); ++index) {
    const auto& baseline = baselines[index];
    if (!arguments.programs.empty() && std::ranges::count(arguments.programs, baseline.name) == 0) continue;
    const auto alone = simulate(baseline, 1, {});
    fmt::print("{}", times_row(baseline, alone, baseline.work, alone.times));
    for (auto scale = arguments.scale; const auto workers : arguments.worker_counts) {
      scale.workers = workers;
      try {
        const auto program = modelled_programs(scale)[index];
        const auto simulated = simulate(program, workers, {});
        fmt::print("{}", times_row(program, simulated, baseline.work, alone.times));
        costs += costs_rows(program.name, simulated.call);
      } catch (const Error& error) {
        refusals += fmt::format("\nNo time for `{}` on {} workers: {}.\n", baseline.name, workers, error.what());
      }
      std::fflush(stdout);
    }
  }
  fmt::print(
      "\n| Measured here | Workers | Run | Tasks | Transfers | Fetched | First call: client ms | scheduler ms | plans "
      "| "
      "Repeated call: client ms | scheduler ms | plans |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n{}{}",
      costs, refusals);
  return refusals.empty();
}

}  // namespace

int main(int argc, char** argv) try {
  const auto arguments = parse({argv + 1, argv + argc});
  if (!arguments.check) return report(arguments) ? 0 : 1;
  check_against_cpus(arguments.scale, arguments.worker_counts);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
