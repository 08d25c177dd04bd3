#include "cli/bench/plot.hpp"
#include "cli/bench/report.hpp"
#include "cli/bench/scaling.hpp"
#include "cli/bench/tasks.hpp"
#include "cli/cluster_flags.hpp"
#include "cli/commands.hpp"
#include "client/monitor/progress_bar.hpp"
#include "core/base/fail.hpp"
#include "core/os/replacement_file.hpp"
#include "core/os/system.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace shoal::cli {
namespace {

struct BenchArguments {
  ClusterOptions cluster;
  std::filesystem::path cluster_file;
  BenchReport report;
  std::vector<std::string> chosen;
  std::optional<std::int64_t> size;
  std::optional<std::int64_t> chunk_size;
  std::optional<std::int64_t> second_size;
  std::optional<double> frac_match;
  std::optional<double> unique_ratio;
  std::optional<double> limit_ms;
  bool scaling = false;
  bool json = false;
  bool progress = false;
  std::filesystem::path trace;
  std::filesystem::path plot;
};

double parse_fraction(const std::string& text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_fraction = error == std::errc() && end == text.data() + text.size() && value > 0 && value <= 1;
  if (!is_fraction) fail(Errc::invalid_argument, "{:?} is not a number above 0 and at most 1", text);
  return value;
}

void run_scaling(const BenchArguments& arguments) {
  constexpr double usual_limit_ms = 1000;
  const auto report = measure_scaling({.cluster = arguments.cluster,
                                       .size = arguments.size,
                                       .chunk_size = arguments.chunk_size,
                                       .iterations = arguments.report.iterations,
                                       .limit_ms = arguments.limit_ms.value_or(usual_limit_ms),
                                       .progress = arguments.progress || terminal_columns()});
  fmt::print("{}", arguments.json ? as_json(report) : as_table(report));
}

void refuse_beside_scaling(const BenchArguments& arguments) {
  const auto refuse = [](bool is_given, const char* what) {
    if (is_given) fail(Errc::invalid_argument, "--scaling has its own workloads and clusters, so it takes no {}", what);
  };
  refuse(!arguments.chosen.empty(), "names of workloads");
  refuse(arguments.second_size.has_value(), "--second-size");
  refuse(arguments.frac_match.has_value(), "--frac-match");
  refuse(arguments.unique_ratio.has_value(), "--unique-ratio");
  refuse(!arguments.cluster_file.empty(), "--cluster-file");
  refuse(arguments.report.problem.patterned, "--patterned");
  refuse(!arguments.trace.empty(), "--trace");
  refuse(!arguments.plot.empty(), "--plot");
}

void run_bench(BenchArguments& arguments) {
  auto& report = arguments.report;
  report.problem.size = arguments.size.value_or(report.problem.size);
  report.problem.chunk_size = arguments.chunk_size.value_or(report.problem.chunk_size);
  report.problem.second_size = arguments.second_size.value_or(report.problem.second_size);
  report.problem.table.rows = arguments.size;
  report.problem.table.partition_rows = arguments.chunk_size;
  report.problem.table.frac_match = arguments.frac_match.value_or(report.problem.table.frac_match);
  report.problem.table.unique_ratio = arguments.unique_ratio.value_or(report.problem.table.unique_ratio);
  const bool tasks = std::ranges::count(arguments.chosen, "tasks") > 0;
  if (tasks && arguments.chosen.size() > 1)
    fail(Errc::invalid_argument, "tasks has a report of its own, so run it by itself");
  if (tasks && !arguments.plot.empty()) fail(Errc::invalid_argument, "--plot draws array workloads, not tasks");
  if (tasks && arguments.progress) fail(Errc::invalid_argument, "--progress follows array workloads, not tasks");
  const auto resolved = [](const auto& path) { return weakly_canonical(absolute(path)); };
  if (!arguments.plot.empty() && !arguments.trace.empty() && resolved(arguments.plot) == resolved(arguments.trace)) {
    fail(Errc::invalid_argument, "--plot and --trace name the same file");
  }
  // A bad path fails now, and not after the work.
  for (const auto& path : {arguments.trace, arguments.plot}) {
    if (!path.empty()) const ReplacementFile trial(path, 0666);
  }
  const bool progress = arguments.progress || terminal_columns();
  std::string tasks_report;
  {
    const bool embedded = arguments.cluster_file.empty();
    const auto cluster = embedded ? LocalCluster::start(arguments.cluster) : LocalCluster();
    const auto client = embedded ? Client::connect(cluster) : Client::connect({.cluster_file = arguments.cluster_file});
    report.workers = client.info().workers;
    if (report.workers.empty()) fail(Errc::unavailable, "the cluster has no workers");
    if (!arguments.trace.empty()) client.start_trace();
    const auto save_trace = [&] {
      if (!arguments.trace.empty()) client.stop_trace(arguments.trace);
    };
    try {
      if (tasks) tasks_report = bench_tasks(client, report, arguments.json);
      for (const auto& name : tasks ? std::vector<std::string>() : arguments.chosen) {
        const auto& workload = *std::ranges::find(workloads(), name, &Workload::name);
        report.measurements.push_back(measure(client, workload, report.problem, report.iterations,
                                              arguments.limit_ms.value_or(HUGE_VAL), progress));
      }
    } catch (const Error& error) {
      if (error.code() != Errc::connection_lost) save_trace();
      throw;
    }
    save_trace();
  }
  if (tasks) return fmt::print("{}", tasks_report);
  if (const auto& worker = report.workers.at(0); worker.device == DeviceKind::cuda && worker.host == host_name()) {
    for (const auto floor : {Floor::download, Floor::read, Floor::copy, Floor::matrix_product}) {
      if (std::ranges::count(report.measurements, floor, &Measurement::floor) == 0) continue;
      if (const auto ms = floor_ms(floor, report.problem, worker.gpu_uuid)) report.floors_ms[floor] = *ms;
    }
  }
  fmt::print("{}", arguments.json ? as_json(report) : as_table(report));
  if (arguments.plot.empty()) return;
  ReplacementFile plot(arguments.plot, 0666);
  plot.write(as_plot(report));
  plot.commit();
}

}  // namespace

void add_bench(Command parent) {
  const auto arguments = std::make_shared<BenchArguments>();
  std::vector<std::string> names{"tasks"};
  std::vector<std::string> usual;
  for (const auto& workload : workloads()) {
    names.push_back(workload.name);
    if (workload.by_default) usual.push_back(workload.name);
  }
  auto& report = arguments->report;
  const auto command =
      parent.subcommand("bench", "Time iterations of workloads on arrays and tables, and verify their results",
                        "  shoal bench\n"
                        "  shoal bench resident --size 40000 --chunk-size 4000\n"
                        "  shoal bench exchange --workers 2 --disable-nvlink --json\n"
                        "  shoal bench merge groupby --size 100000000 --chunk-size 25000000\n"
                        "  shoal bench --scaling");
  command.choices("workloads", names,
                  fmt::format("Any of {} (default: {} to {})", fmt::join(names, ", "), usual.front(), usual.back()),
                  arguments->chosen);
  command.flag("--scaling",
               "Print the parallel efficiency of five programs on 1, 2, 4 and so on workers, up to all GPUs or "
               "--workers. Here --size is for each worker (default: 16384 on GPUs, 1024 on CPUs), --chunk-size "
               "defaults to a quarter of it, and --limit-ms to 1000",
               arguments->scaling);
  command.number("--size", 1, 100'000'000,
                 "Each side of the square float64 array (default: 4000), or the rows of a table",
                 [=](auto size) { arguments->size = size; });
  command.number("--chunk-size", 1, 100'000'000, "Each side of a chunk (default: 1000), or the rows of a partition",
                 [=](auto size) { arguments->chunk_size = size; });
  command.number("--second-size", 1, 100'000'000, "The columns of svd, and the indexes of col_gather (default: 1000)",
                 [=](auto size) { arguments->second_size = size; });
  command.text("--frac-match", "FRACTION", "Of the rows in merge that have a match (default: 0.3)",
               [=](const auto& text) { arguments->frac_match = parse_fraction(text); });
  command.text("--unique-ratio", "FRACTION", "The keys of groupby, over its rows (default: 0.01)",
               [=](const auto& text) { arguments->unique_ratio = parse_fraction(text); });
  command.number("--iterations", 1, 10'000'000, "Timed iterations after the first (default: 100)",
                 [&](auto count) { report.iterations = count; });
  command.number("--limit-ms", 1, 1'000'000'000, "End a workload's iterations once they have taken this long",
                 [=](auto ms) { arguments->limit_ms = static_cast<double>(ms); });
  command.flag("--json", "Print JSON instead of a table", arguments->json);
  command.flag("--patterned",
               "Store arrays that another program can make too, and put samples of the results in the JSON",
               report.problem.patterned);
  command.flag("--progress", "Show progress on stderr even if that is no terminal", arguments->progress);
  command.text("--trace", "PATH", "Write what the workers do, as JSON that Perfetto opens",
               [=](const auto& path) { arguments->trace = path; });
  command.text("--plot", "PATH", "Draw each iteration's time and each pair's bandwidth, as SVG",
               [=](const auto& path) { arguments->plot = path; });
  add_cluster_flags(command, arguments->cluster);
  command.text("--cluster-file", "PATH", "Use this running cluster instead of starting one",
               [=](const auto& path) { arguments->cluster_file = path; });
  command.action([=] {
    if (arguments->scaling) {
      refuse_beside_scaling(*arguments);
      return run_scaling(*arguments);
    }
    if (arguments->chosen.empty()) arguments->chosen = usual;
    if (!arguments->cluster_file.empty() &&
        command.any_given_but({"workloads", "--size", "--chunk-size", "--second-size", "--frac-match", "--unique-ratio",
                               "--iterations", "--limit-ms", "--json", "--patterned", "--progress", "--trace", "--plot",
                               "--cluster-file"})) {
      fail(Errc::invalid_argument, "--cluster-file uses a cluster as it runs, so it takes no options for starting one");
    }
    run_bench(*arguments);
  });
}

}  // namespace shoal::cli
