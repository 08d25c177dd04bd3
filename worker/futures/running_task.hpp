#pragma once

#include "functions/plugins.hpp"
#include "functions/value_piece.hpp"
#include "worker/futures/value_memory.hpp"

namespace shoal::tasks {

// What a thread keeps from one task to the next.
struct TaskTools {
  const Device& shared_device;
  Plugins& plugins;
  ValueMemory& memory;
  std::unique_ptr<Device> device{};  // with a stream of its own, from when a task first needs one
  std::vector<std::string_view> stretches{};
  std::vector<detail::ValuePiece> pieces{};
};

// One task on its thread: it reads the inputs, calls the function, lends it memory, and stores the result.
class RunningTask final : public detail::TaskFrame {
 public:
  using Outcome = FutureWorkerState::Outcome;

  RunningTask(const FutureWorkerState::ReadyTask& task, TaskTools& tools);
  RunningTask(const RunningTask&) = delete;
  RunningTask& operator=(const RunningTask&) = delete;
  ~RunningTask() override;

  // A failure is an outcome too.
  Outcome run();

  bool stop_requested() const override { return *task_.stop_requested; }
  void* stream() override;
  void hold(const detail::DeviceMemory& memory) override;
  detail::DeviceMemory allocate(std::int64_t size_bytes) override;
  void copy(std::byte* to, const std::byte* from, std::int64_t size_bytes) override;
  void download(std::byte* to, const std::byte* from, std::int64_t size_bytes) override;

 private:
  class StoredInput;

  Outcome attempt();
  bool find_room_for_all();
  Outcome call();
  Outcome lend();
  Outcome keep();
  Outcome store(detail::Returned returned);
  SharedBody store(const HostMemory& memory, std::int64_t size_bytes);
  detail::DeviceMemory borrow(const SharedBody& body);
  void give_back_loans();
  Device& own_device();
  void wait_for_kernels();

  const FutureWorkerState::ReadyTask& task_;
  TaskTools& tools_;
  ValueMemory& memory_;
  // Kernels may use an array after the function has dropped it, so its loan stays here until they have finished.
  std::vector<ValueMemory::SharedLoan> loans_;
  bool has_stream_ = false;
  ValueMemory::Granted refused_;   // the latest request, if it was
  std::int64_t needed_bytes_ = 0;  // by that request and the loans beside it
  std::int64_t room_bytes_ = 0;    // that find_room_for_all() has made
};

}  // namespace shoal::tasks
