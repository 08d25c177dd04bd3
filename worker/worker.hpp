#pragma once

#include "comm/links/peers.hpp"
#include "functions/plugins.hpp"
#include "worker/device_lanes.hpp"
#include "worker/futures/task_runner.hpp"
#include "worker/futures/value_memory.hpp"
#include "worker/graphs/worker_state.hpp"
#include "worker/memory/spill_store.hpp"
#include "worker/monitor/recorder.hpp"
#include "worker/result_writer.hpp"

#include <future>

namespace shoal {

struct TimedBlock;

struct WorkerConfig {
  std::string scheduler_address{};
  std::string token{};
  std::string host = "127.0.0.1";  // to listen on
  Transports transports{};
  std::int64_t memory_limit_bytes = 0;
  SpillSettings spill{};
  bool loads_named_libraries = false;  // see Plugins
  // Not one that ends with the scheduler's process anyway, which a debugger may stop for any time.
  bool pings_scheduler = true;
  // Ends an evicted peer, if it is on this machine.
  std::function<void(int pid, const std::string& birth)> kill_peer = [](int, const std::string&) {};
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
  using Done = std::function<void(const std::optional<Error>&)>;
  // The buffer of a fetch that was cut off, which its sender may yet write to.
  struct HeldBack {
    std::optional<WorkerId> sender;
    std::shared_ptr<void> timer;
  };

  // The cluster: worker.cpp
  void on_message(LinkId link, Message message);
  void from_scheduler(Message& message);
  void from_peer(LinkId link, const Message& message);
  void cancelled(RequestId request);
  void welcome(const msg::Welcome& greeting);
  void on_lost(LinkId link, const Error& reason);
  void answer(monitor::Poll poll);
  // Adds what the state machine does not know.
  void complete(WorkerInfo& info) const;
  void carry_out_actions();
  void carry_out(TellScheduler& report);
  void carry_out(const Send& send);
  void carry_out(const CloseLinks& close);
  void carry_out(const AnswerLoan& answer) { values_.answered(answer); }

  // The device: worker_device.cpp
  void carry_out(const AddSlab& slab);
  void carry_out(const FreeSlab& slab);
  void carry_out(const Spill& spill);
  void carry_out(const Unspill& load);
  void carry_out(Batch& batch);
  void carry_out(const GrantScratch& grant);
  void report_times(RunId run, std::span<const TimedBlock> blocks);
  // On the lane's thread.
  Bytes await_scratch(Lane lane, std::uint64_t batch, std::int64_t size_bytes);
  // Runs `done` on the network's thread.
  void on_device(DeviceThread& thread, DeviceThread::Work job, Done done);
  void device_broke(const Error& error);

  // Chunks on the network: worker_transfers.cpp
  void carry_out(const SendChunk& send);
  void carry_out(const FetchChunk& fetch);
  void write_result(const SendChunk& send);
  // Only a copy in host memory has an owner.
  void send_bytes(const SendChunk& send, std::span<const std::byte> bytes, std::shared_ptr<void> owner);
  // Keeps the buffer until then.
  TransferDone ending(TransferId transfer, std::shared_ptr<void> buffer);
  void send_from_host(const SendChunk& send, DeviceThread& thread, std::function<SpillStore::InHost(Device&)> prepare);
  void hold_back(TransferId transfer, std::optional<WorkerId> sender, TransferOutcome outcome);
  void peer_left(const msg::PeerLeft& peer);

  const Device& device_;
  WorkerConfig config_;
  Plugins plugins_;
  ResultWriter results_;  // on the memory lane
  DeviceLanes lanes_;
  SpillStore spilled_;
  Network network_;
  Peers peers_;
  Recorder recorder_{network_};
  WorkerState state_;
  tasks::ValueMemory values_{network_, state_, spilled_, lanes_.spill()};
  TaskRunner tasks_;
  LinkId scheduler_ = 0;
  std::array<std::shared_ptr<std::promise<std::optional<Bytes>>>, max_lanes> scratch_answers_;
  std::map<TransferId, HeldBack> held_back_;
  std::map<RequestId, std::shared_ptr<void>> cancelled_;  // calls whose functions may still be running
  std::function<void()> joined_;                          // empty once called
  std::optional<Error> failure_;
  std::shared_ptr<void> last_wait_;  // of a worker whose device has broken
};

}  // namespace shoal
