#pragma once

#include "tests/simulation/function_call.hpp"
#include "tests/simulation/weather.hpp"
#include "tests/simulation/world.hpp"
#include "worker/futures/future_worker_state.hpp"
#include "worker/graphs/worker_state.hpp"

namespace shoal::simulation {

// The part of a simulated worker that runs futures: a shell around a real FutureWorkerState, whose values are chunks
// of the real WorkerState.
class SimulatedTaskRunner {
 public:
  struct Surroundings {
    World& world;
    Weather& weather;
    Process& worker;
    LinkId scheduler;
    Directory& peers;
    WorkerState& graphs;
    std::function<SpilledCopy(Value)> spilled;
    std::function<void()> die;
  };

  explicit SimulatedTaskRunner(Surroundings around) : around_(std::move(around)) {}

  // Whether the message was about futures.
  bool received(LinkId link, const Message& message);
  void answered(const AnswerLoan& answer);
  // After each event.
  void advance();
  bool empty() const { return state_.empty() && around_.graphs.loans().empty(); }

 private:
  using Task = tasks::FutureWorkerState::ReadyTask;
  using Outcome = tasks::FutureWorkerState::Outcome;
  using Answered = std::function<void(const AnswerLoan&)>;
  // A task that is running, with the loans that it holds.
  struct Running {
    Task task;
    std::vector<LoanId> loans{};
  };

  void start(const std::shared_ptr<Running>& running);
  // Borrows the chunks one after the other, and then goes on.
  void borrow(const std::shared_ptr<Running>& running, std::vector<ChunkRef> chunks, const std::function<void()>& then);
  void call(const std::shared_ptr<Running>& running);
  void finish(Running& running, Outcome outcome);
  void store(Value value, const std::function<void(tasks::SharedBody)>& done);
  void start(const tasks::FutureWorkerState::Fetch& fetch);

  Surroundings around_;
  tasks::FutureWorkerState state_;
  std::map<LoanId, Answered> asked_;
  TransferId next_transfer_ = tasks::first_value_transfer;
  bool in_period_ = false;
};

}  // namespace shoal::simulation
