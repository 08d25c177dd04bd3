#include "worker/futures/task_runner.hpp"

#include "comm/protocol/dispatch.hpp"
#include "functions/plugins.hpp"
#include "worker/futures/function_threads.hpp"
#include "worker/futures/value_transfers.hpp"

namespace shoal {

using namespace tasks;

class TaskRunner::Impl {
 public:
  Impl(const Device& device, Plugins& functions, ValueMemory& values, Network& links, Peers& peers, Recorder& recorder,
       std::function<void(const Error&)> broke)
      : plugins(functions),
        memory(values),
        network(links),
        transfers(device.info().kind, memory, network, peers, recorder,
                  [this](const auto& fetch, const SharedBody& body, const std::optional<Error>& cause) {
                    change([&](FutureWorkerState& state) {
                      cause ? state.cannot_fetch(fetch, *cause) : state.fetched(fetch, body);
                    });
                    if (!body) network.post([] {});  // it may have failed in the course of the last round
                  }),
        threads(device, plugins, memory, machine, mutex,
                {.has_reports =
                     [this] {
                       if (!changed.exchange(true)) network.post([] {});
                     },
                 .device_broke =
                     [this, broke = std::move(broke)](const Error& error) { network.post([=] { broke(error); }); }}) {}

  void with_state(const std::function<void(FutureWorkerState&)>& use) {
    std::unique_lock lock(mutex);
    use(machine);
    threads.wake(std::move(lock));
  }

  void change(const std::function<void(FutureWorkerState&)>& use) {
    with_state(use);
    changed = true;
  }

  SharedBody find(AttemptId value) {
    const std::scoped_lock lock(mutex);
    return machine.find(value);
  }

  // Its end also sends the reports that a queue has let gather before a long task.
  void start_period() {
    period = network.after(std::chrono::milliseconds(10), [this] {
      period.reset();
      change([](FutureWorkerState& state) { state.end_period(); });
    });
  }

  Plugins& plugins;
  ValueMemory& memory;
  Network& network;
  ValueTransfers transfers;
  std::atomic<bool> changed = false;  // since the last advance
  std::shared_ptr<void> period;
  std::mutex mutex;
  FutureWorkerState machine;  // which the threads use too
  FunctionThreads threads;
};

TaskRunner::TaskRunner(const Device& device, Plugins& plugins, ValueMemory& memory, Network& network, Peers& peers,
                       Recorder& recorder, std::function<void(const Error&)> broke)
    : impl_(std::make_unique<Impl>(device, plugins, memory, network, peers, recorder, std::move(broke))) {}
TaskRunner::~TaskRunner() = default;

void TaskRunner::from_scheduler(LinkId link, const msg::Tasks& message) try {
  dispatch<SchedulerToWorker>(decode(message), [&](Assignments& assignments) {
    for (const auto& path : assignments.plugins) impl_->plugins.add(path);
    for (const auto& [value, graph, output] : assignments.kept) {
      const auto body = impl_->find(value);
      if (body && std::cmp_less(output, max_graph_nodes)) impl_->memory.keep({graph, output}, *body);
    }
    for (const auto attempt : assignments.recalls) impl_->memory.withdraw(attempt);
    impl_->change([&](FutureWorkerState& state) { state.take(std::move(assignments)); });
  });
} catch (const std::exception&) {
  impl_->network.close(link, current_error(Errc::invalid_argument));
}

void TaskRunner::from_peer(LinkId link, const msg::Tasks& message) try {
  dispatch<PeerToWorker>(decode(message), [&](const Offer& offer) {
    impl_->change([&](FutureWorkerState& state) { state.offered(link, offer); });
  });
} catch (const std::exception&) {
  impl_->network.close(link, current_error(Errc::invalid_argument));
}

void TaskRunner::answer(LinkId link, const msg::Fetch& request) {
  impl_->transfers.send(link, request, impl_->find(request.run));
}

void TaskRunner::advance(LinkId scheduler) {
  if (!impl_->changed.exchange(false)) return;
  std::vector<FutureWorkerState::Fetch> fetches;
  std::vector<Reports> reports;
  bool needs_period = false;
  impl_->with_state([&](FutureWorkerState& state) {
    fetches = state.take_fetches();
    reports = state.take_reports();
    needs_period = state.any_behind_another();
  });
  for (auto& batch : reports) impl_->network.send(scheduler, encode(std::move(batch)));
  for (const auto& fetch : fetches) impl_->transfers.fetch(fetch);
  if (needs_period && !impl_->period) impl_->start_period();
}

Timeline TaskRunner::take_spans(bool record) { return impl_->threads.take_spans(record); }

void TaskRunner::add_to(WorkerInfo& info) const {
  impl_->with_state([&](const FutureWorkerState& state) {
    info.tasks_run += state.tasks_run();
    info.memory.value_bytes += state.value_bytes();
  });
  impl_->transfers.add_to(info);
}

}  // namespace shoal
