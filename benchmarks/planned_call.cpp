#include "planned_call.hpp"

#include "array/lower/homes.hpp"
#include "array/lower/lowering.hpp"
#include "comm/protocol/codec.hpp"
#include "scheduler/planning/planner.hpp"
#include "scheduler/planning/shares.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace shoal::model {
namespace {

// The quickest of these counts, since anything else on the machine only adds time.
constexpr int repeats = 5;

class Stopwatch {
 public:
  // The seconds since the last lap.
  double lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

// An array like `model`, whose chunks are the outputs of a graph from `first` on.
Expr stored_like(const Expression& model, RequestId graph, std::uint64_t first) {
  const auto count = static_cast<std::uint64_t>(chunk_count(model.grid));
  return make_expression(expr::Stored{0, {graph, first, count}, nullptr}, model.dtype, model.grid);
}

// A client, a scheduler and the links from them, with all that they remember from one call to the next.
class Hosts final : public FirstRuns {
 public:
  Hosts(const ModelledProgram& program, WorkerIndex workers, const Speeds& speeds)
      : program_(program), capacity_{workers, speeds.memory_bytes}, to_workers_(workers) {
    for (WorkerIndex worker = 0; worker < workers; ++worker) {
      worker_set_.workers.push_back(worker);
      worker_set_.burden.push_back(0);
      worker_set_.memory_bytes.push_back(speeds.memory_bytes);
      if (workers > speeds.workers_per_host) worker_set_.hosts.push_back(worker / speeds.workers_per_host);
    }
    for (const auto& input : program.inputs) store(*expression_of(input));
  }

  Capacity capacity() const override { return capacity_; }

  PlannedCall call() {
    clock_.lap();
    std::vector<Expr> results;
    std::ranges::transform(program_.step(*this, stored_), std::back_inserter(results), expression_of);
    run(std::move(results), {});
    return std::exchange(runs_, {});
  }

 private:
  struct Link {
    SentStructures sent;
    ReceivedStructures received;
  };

  Outcome evaluate(std::vector<Expr> keep, std::vector<Expr> fetch) override {
    auto& run = runs_.emplace_back();
    auto planned = plan(submit(keep, fetch, run.first), run);
    run.plans = std::move(planned.plans);
    send_plans(run);
    for (const auto& array : fetch) {
      run.fetched_chunks += chunk_count(array->grid);
      run.fetched_bytes += static_cast<double>(product(array->shape()) * item_bytes(array->dtype));
    }

    Outcome outcome;
    for (std::uint64_t first = 0; const auto& array : keep) {
      outcome.kept.push_back(stored_like(*array, holders_.size(), first));
      first += chunk_count(array->grid);
    }
    holders_.emplace_back(planned.output_at.begin(), planned.output_at.end());
    clock_.lap();
    return outcome;
  }

  // The client's part, which began when its last run ended.
  Encoded submit(std::vector<Expr> roots, const std::vector<Expr>& fetch, HostCosts& costs) {
    std::vector fates(roots.size(), Fate::keep);
    roots.insert(roots.end(), fetch.begin(), fetch.end());
    fates.resize(roots.size(), Fate::fetch);
    auto submitted =
        encode_message(msg::Submit{1, lower(roots, fates, 0, &outlines_, capacity_).graph}, &to_scheduler_.sent);
    costs.graph_bytes = static_cast<double>(submitted.bytes.size());
    costs.client = clock_.lap();
    return submitted;
  }

  Planned plan(const Encoded& submitted, PlannedRun& run) {
    const auto graph = std::get<msg::Submit>(decode_message(submitted.bytes, &to_scheduler_.received)).graph;
    worker_set_.stored_at.clear();
    for (const auto chunk : graph.stored) worker_set_.stored_at.push_back(holders_[chunk.graph][chunk.output]);
    auto planned = plans_.plan(1, graph, worker_set_);
    run.is_replayed = graph.structure->may_recur;
    run.first.scheduler = clock_.lap();
    return planned;
  }

  void send_plans(PlannedRun& run) {
    for (auto link = to_workers_.begin(); auto& plan : run.plans) {
      auto& [sent, received] = *link++;
      auto& own = run.first.plans.emplace_back();
      if (plan.part.nodes().empty()) continue;
      const auto encoded = encode_message(std::move(plan), &sent);
      own.size_bytes = static_cast<double>(encoded.bytes.size());
      own.encoding = clock_.lap();
      plan = std::get<Plan>(decode_message(encoded.bytes, &received));
      own.decoding = clock_.lap();
    }
  }

  // Arrays of one chunk have no home, and go to the workers in turn.
  void store(const Expression& input) {
    const RequestId id = holders_.size();
    const Shares shares(worker_set_);
    auto& holders = holders_.emplace_back();
    for (const auto home : homes_of(input.grid))
      holders.push_back(home == no_home ? static_cast<WorkerIndex>(id % worker_set_.size()) : shares.worker_at(home));
    stored_.push_back(array_of(stored_like(input, id, 0)));
  }

  const ModelledProgram& program_;
  Capacity capacity_;
  WorkerSet worker_set_;
  std::vector<Array> stored_;
  std::vector<std::vector<WorkerIndex>> holders_;  // of each chunk of each of those, and then of each run's outputs
  OutlineCache outlines_;
  PlanCache plans_;
  Link to_scheduler_;
  std::vector<Link> to_workers_;
  Stopwatch clock_;
  PlannedCall runs_;  // of the call in progress
};

// To encode and decode the message that asks for a chunk.
double fetch_seconds() {
  static const double seconds = [] {
    constexpr int count = 1000;
    Stopwatch clock;
    double least = HUGE_VAL;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      for (int message = 0; message < count; ++message) decode_message(encode_message(msg::Fetch{1, 1, 1}).bytes);
      least = std::min(least, clock.lap() / count);
    }
    return least;
  }();
  return seconds;
}

void keep_quicker(HostCosts& kept, const HostCosts& other) {
  const auto total = [](const HostCosts& costs) { return costs.client + costs.scheduler_with_encoding(); };
  if (kept.plans.empty() || total(other) < total(kept)) kept = other;
}

// The scheduler has one thread. So it sends the plans one after another, and hears that they are done likewise.
double run_seconds(const PlannedRun& run, const HostCosts& costs, Speeds speeds) {
  const auto& plans = run.plans;
  auto now = costs.client + costs.graph_bytes / speeds.network_speed + costs.scheduler;
  std::vector<double> starts;
  starts.reserve(plans.size());
  for (const auto& plan : costs.plans) {
    if (plan.size_bytes > 0) now += plan.encoding + speeds.message_time + plan.size_bytes / speeds.network_speed;
    starts.push_back(now + plan.decoding);
  }
  speeds.message_time += fetch_seconds();
  const auto prediction = predict(plans, starts, speeds);
  std::vector<double> ends;
  for (std::size_t worker = 0; worker < plans.size(); ++worker) {
    if (costs.plans[worker].size_bytes > 0) ends.push_back(prediction.ends[worker]);
  }
  std::ranges::sort(ends);
  for (const auto end : ends) now = std::max(now, end) + speeds.message_time;
  const auto fetching =
      static_cast<double>(run.fetched_chunks) * speeds.message_time + run.fetched_bytes / speeds.network_speed;
  return now + fetching + speeds.call_time;
}

}  // namespace

double HostCosts::scheduler_with_encoding() const {
  auto seconds = scheduler;
  for (const auto& plan : plans) seconds += plan.encoding;
  return seconds;
}

PlannedCall plan_call(const ModelledProgram& program, WorkerIndex workers, const Speeds& speeds) {
  Hosts hosts(program, workers, speeds);
  auto call = hosts.call();
  const auto improve = [&](HostCosts PlannedRun::* costs, const PlannedCall& again) {
    for (std::size_t run = 0; run < call.size(); ++run) keep_quicker(call[run].*costs, again.at(run).first);
  };
  if (std::ranges::any_of(call, &PlannedRun::is_replayed)) {
    for (int repeat = 0; repeat < repeats; ++repeat) improve(&PlannedRun::repeated, hosts.call());
    for (int repeat = 1; repeat < repeats; ++repeat)
      improve(&PlannedRun::first, Hosts(program, workers, speeds).call());
  }
  for (auto& run : call) {
    if (!run.is_replayed) run.repeated = run.first;
  }
  return call;
}

double call_seconds(const PlannedCall& call, HostCosts PlannedRun::* costs, const Speeds& speeds) {
  double seconds = 0;
  for (const auto& run : call) seconds += run_seconds(run, run.*costs, speeds);
  return seconds;
}

}  // namespace shoal::model
