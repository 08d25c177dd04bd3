// A program's step, taken through the real lowering, codec and planner while a clock runs.
#pragma once

#include "modelled_programs.hpp"
#include "predict.hpp"

namespace shoal::model {

// What a run has cost before its workers begin, on this machine.
struct HostCosts {
  struct OfPlan {
    double encoding = 0;
    double decoding = 0;
    double size_bytes = 0;  // 0 if the worker gets no plan
  };

  double client = 0;  // seconds to build the expression, lower it and encode the graph
  double graph_bytes = 0;
  double scheduler = 0;  // to decode the graph and plan it
  std::vector<OfPlan> plans{};

  double scheduler_with_encoding() const;
};

// One graph's way from the client to the workers and back.
struct PlannedRun {
  std::vector<Plan> plans{};
  HostCosts first{};
  HostCosts repeated{};      // of the same step again, as in a loop
  bool is_replayed = false;  // or else the graph is too large to keep, and each step costs what the first did
  std::int64_t fetched_chunks = 0;
  double fetched_bytes = 0;
};

// The first runs, and then the run that gives the results. Each begins when the one before it has ended.
using PlannedCall = std::vector<PlannedRun>;

// The program's inputs are stored at their homes, and its results are kept. First runs give no values, so the program
// assumes the usual case (array/lower/deferred.hpp).
PlannedCall plan_call(const ModelledProgram& program, WorkerIndex workers, const Speeds& speeds);

// The seconds of the whole call, as its client sees it, with the first or the repeated costs.
double call_seconds(const PlannedCall& call, HostCosts PlannedRun::* costs, const Speeds& speeds);

}  // namespace shoal::model
