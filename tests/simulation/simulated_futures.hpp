#pragma once

#include "tests/simulation/function_call.hpp"
#include "tests/simulation/weather.hpp"
#include "tests/simulation/workload.hpp"

namespace shoal::simulation {

// The part of a simulated client that submits functions, and checks how each future ends.
class SimulatedFutures {
 public:
  SimulatedFutures(World& world, Weather& weather, bool bad_tasks, RequestId& next_request,
                   std::function<void(Message)> tell)
      : world_(world), weather_(weather), bad_tasks_(bad_tasks), next_request_(next_request), tell_(std::move(tell)) {}

  // Submits, releases or cancels something.
  void act();
  // Makes a future of the chunk.
  void lend(const Persisted& persisted);
  // Makes an array of some futures, and returns its chunks.
  std::vector<Persisted> keep();
  void received(const msg::Tasks& message);
  // A large value stays on its worker, so a function that reads it shows whether it is right.
  void read_all_that_it_holds();
  void release_all();

  bool has_calls() const;

 private:
  struct Future {
    Persisted outcome;  // without a chunk
    bool ended = false;
  };

  void submit(const FunctionCall& call, const std::vector<tasks::TaskId>& inputs);
  tasks::TaskId any_held() { return held_[world_.below(std::ssize(held_))]; }

  World& world_;
  Weather& weather_;
  bool bad_tasks_;
  RequestId& next_request_;
  std::function<void(Message)> tell_;
  std::map<tasks::TaskId, Future> futures_;
  std::vector<tasks::TaskId> held_;
};

}  // namespace shoal::simulation
