#pragma once

#include "core/os/host_memory.hpp"
#include "tests/simulation/simulated_task_runner.hpp"
#include "tests/simulation/weather.hpp"
#include "worker/graphs/worker_state.hpp"

namespace shoal::simulation {

// A shell around a real WorkerState. It checks every action, and does it after a delay.
class SimulatedWorker final : public Process {
 public:
  SimulatedWorker(World& world, Weather& weather, Process& scheduler, const Directory::Lookup& lookup,
                  std::string address, WorkerLimits limits);

  void on_message(LinkId link, Message message) override;
  void on_lost(LinkId link) override;
  void after_event() override;

  void retire() { world_.send(*this, scheduler_, msg::Retire{}); }
  // The scheduler gives it up, and it works on until it notices.
  void get_evicted(Process& scheduler) {
    ++weather_.deaths;
    world_.close(scheduler, scheduler_);
  }
  void die();
  bool holds_nothing() const { return state_.info().memory.used_bytes == 0 && *copies_ == 0 && futures_.empty(); }

  std::function<void()> left = [] {};

 private:
  struct Running {
    Batch batch;
    std::size_t next_call = 0;
    std::optional<Bytes> scratch{};
  };
  struct Slab {
    std::int64_t size_bytes;
    bool mapped = false;  // by a peer
  };

  void carry_out(TellScheduler& report) { world_.send(*this, scheduler_, std::move(report.message)); }
  void carry_out(Send& send) { world_.send(*this, send.link, std::move(send.message)); }
  void carry_out(const AddSlab& slab);
  void carry_out(const FreeSlab& slab);
  void carry_out(const CloseLinks& close);
  void carry_out(const Spill& spill);
  void carry_out(const Unspill& load);
  void carry_out(Batch& batch);
  void carry_out(const GrantScratch& grant);
  void carry_out(const SendChunk& send);
  void carry_out(const FetchChunk& fetch);
  void carry_out(const AnswerLoan& answer) { futures_.answered(answer); }
  SpilledCopy spilled(Value value);
  void run_lane(Lane lane);
  void run_call(const Batch& batch, const Batch::Call& call);
  void end_batch(Lane lane, const std::optional<Error>& error);
  void check_in_slab(Bytes bytes, bool shared_with_peer = false);
  TransferDone ends(TransferId transfer);

  World& world_;
  Weather& weather_;
  WorkerLimits limits_;
  Directory peers_;
  LinkId scheduler_;
  std::shared_ptr<int> copies_ = std::make_shared<int>();
  // Slabs follow each other in it, since the order of their addresses must depend on the seed alone.
  static constexpr std::int64_t arena_bytes = 3 << 20;
  HostMemory arena_ = allocate_host(arena_bytes);
  std::int64_t arena_used_bytes_ = 0;
  std::map<const std::byte*, Slab> slabs_;
  std::int64_t slab_bytes_ = 0;
  WorkerState state_;
  std::array<std::deque<Running>, max_lanes> lanes_;
  SimulatedTaskRunner futures_{{world_, weather_, *this, scheduler_, peers_, state_,
                                [this](Value value) { return spilled(std::move(value)); }, [this] { die(); }}};
};

}  // namespace shoal::simulation
