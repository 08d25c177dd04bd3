#pragma once

#include "comm/peers.hpp"
#include "device/device_thread.hpp"
#include "task/plugins.hpp"
#include "worker/task_runner.hpp"
#include "worker/worker_state.hpp"

namespace shoal {

struct WorkerConfig {
  std::string scheduler_address{};
  std::string token{};
  std::string host = "127.0.0.1";  // to listen on
  UcxSettings ucx{};
  std::int64_t memory_limit_bytes = 0;
  bool loads_named_libraries = false;  // see Plugins
};

// Carries out a WorkerState's actions on the network and on a device.
class Worker {
 public:
  // Make it, and run it, on a thread that is attached to the device.
  Worker(Device& device, const WorkerConfig& config);

  const Network& network() const { return network_; }

  // Joins the cluster, calls `joined`, and works until it is dismissed or the scheduler goes. Throws if it cannot join,
  // or its device breaks.
  void run(std::function<void()> joined);
  // Asks the scheduler to hand its chunks over and dismiss it. From any thread, once it has joined.
  void retire();

 private:
  void on_message(LinkId link, Message message);
  void on_lost(LinkId link, const Error& reason);
  void carry_out_actions();
  void carry_out(Report& report);
  void carry_out(const Send& send);
  void carry_out(const AddSlab& slab);
  void carry_out(const FreeSlab& slab);
  void carry_out(Batch& batch);
  void carry_out(const SendChunk& send);
  void carry_out(const FetchChunk& fetch);
  // Runs `done` on the network's thread.
  void on_device(DeviceThread::Job job, std::function<void(const std::optional<Error>&)> done);
  void device_broke(const Error& error);
  TransferDone ends(TransferId transfer);

  const Device& device_;
  std::string scheduler_address_;
  Network network_;
  Peers peers_;
  WorkerState state_;
  Plugins plugins_;
  DeviceThread device_thread_;
  TaskRunner tasks_;
  LinkId scheduler_ = 0;
  std::function<void()> joined_;  // empty once called
  std::optional<Error> failure_;
};

}  // namespace shoal
