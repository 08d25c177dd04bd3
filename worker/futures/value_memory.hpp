#pragma once

#include "comm/links/network.hpp"
#include "core/os/spin.hpp"
#include "functions/task_frame.hpp"
#include "worker/futures/future_worker_state.hpp"
#include "worker/graphs/worker_state.hpp"
#include "worker/memory/spill_store.hpp"

#include <thread>

namespace shoal::tasks {

// Keeps the bodies of values as chunks in the worker's memory system. A chunk belongs to the network's thread, so
// this wraps it in handles that any thread may hold and drop. It must outlive them.
class ValueMemory {
 public:
  // The body stays on the device while this lasts.
  struct Loan {
    SharedBody body;
    Bytes bytes;
    LoanId id;
    mutable detail::MemoryUse use{};
  };
  using SharedLoan = std::shared_ptr<const Loan>;
  struct Granted {
    SharedLoan loan{};
    std::optional<Error> refusal{};
    bool is_contended = false;  // another function holds memory, so a later try may succeed
  };
  // Where a body can be read now: one of the two.
  struct View {
    SharedLoan loan{};
    SpilledCopy copy{};
  };
  using Stored = std::variant<SharedBody, Error>;

  // On the network's thread, as is every call but the last few.
  ValueMemory(Network& network, WorkerState& state, SpillStore& spilled, DeviceThread& spill_thread);

  void ask(const SharedBody& body, Loans::Borrower borrower, Loans::Patience patience,
           std::function<void(Granted)> done);
  void answered(const AnswerLoan& answer);
  // Refuses whatever it is waiting for.
  void withdraw(Loans::Borrower borrower);
  View view(const SharedBody& body, Loans::Borrower borrower);
  // A peer's GPU is about to map it.
  void share(const Loan& loan) { state_.share_slab_of(loan.bytes); }
  // Null unless that persisted chunk is here, and made.
  SharedBody find_kept(ChunkId chunk);
  void keep(ChunkId chunk, const Body& body);
  // Makes a body of bytes that get no place on the device. It may take a write to the disk.
  void store_spilled(HostMemory memory, std::int64_t size_bytes, const std::function<void(Stored)>& done);
  void read_spilled(SpilledCopy copy, std::function<void(std::optional<SpillStore::InHost>)> done);
  // Whether memory has been asked for or freed since the last call.
  bool take_change() { return std::exchange(has_changed_, false); }

  // From any thread.

  // Its chunk has no place yet.
  SharedBody blank(std::int64_t size_bytes);
  // As store_spilled, but null unless the limit of host memory has room.
  SharedBody adopt(const HostMemory& memory, std::int64_t size_bytes);
  // Whether to ask for a place on the device for a new body.
  bool prefers_device(std::int64_t size_bytes, bool belongs_on_device) const;
  void write_off(const Loan& loan);
  std::int64_t limit_bytes() const { return limit_bytes_; }
  SpillStore& spilled() const { return spilled_; }

  // From any other thread: calls `start` on the network's thread, and returns what that passes to its argument.
  template <class T>
  T wait_for(const std::function<void(std::function<void(T)>)>& start) {
    struct Slot {
      std::optional<T> result;
      std::atomic<bool> is_full = false;
    };
    const auto slot = std::make_shared<Slot>();
    network_.post([slot, start] {
      start([slot](T result) {
        slot->result = std::move(result);
        slot->is_full = true;
        slot->is_full.notify_one();
      });
    });
    if (!spin_until(slot->is_full)) slot->is_full.wait(false);
    return *std::exchange(slot->result, {});
  }

 private:
  struct ChunkBody;

  SharedBody body_of(ChunkRef chunk);
  SharedLoan loan_of(const SharedBody& body, LoanId id);
  void on_network(const std::function<void()>& release);

  Network& network_;
  WorkerState& state_;
  SpillStore& spilled_;
  DeviceThread& spill_thread_;
  bool on_gpu_;
  std::int64_t limit_bytes_;
  std::thread::id network_thread_ = std::this_thread::get_id();
  std::map<LoanId, std::pair<SharedBody, std::function<void(Granted)>>> asked_;
  bool has_changed_ = false;
};

}  // namespace shoal::tasks
