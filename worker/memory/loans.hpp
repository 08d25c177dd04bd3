#pragma once

#include "worker/memory/chunk_memory.hpp"

#include <map>

namespace shoal {

// Chunks that are pinned outside of any run: for the functions of futures, and for the transfers of their values.
class Loans {
 public:
  // A function, which may hold loans while it waits for another. Zero for a borrower that never waits.
  using Borrower = std::uint64_t;
  enum class Patience : std::uint8_t {
    for_spills,  // it has another place for its bytes
    for_work,    // it also waits for runs and for other borrowers to free memory
  };
  struct Round {
    bool claims_memory = false;  // a slab or a spill that is under way is meant for a loan
    bool closes_links = false;
  };

  Loans(ChunkMemory& memory, std::int64_t limit_bytes, std::function<void(AnswerLoan)> tell)
      : memory_(memory), limit_bytes_(limit_bytes), tell_(std::move(tell)) {}

  // For a chunk that is on the device.
  LoanId lend(const ChunkRef& chunk, Borrower borrower);
  // For any chunk. It ends in one AnswerLoan.
  LoanId ask(ChunkRef chunk, Borrower borrower, Patience patience);
  void give_back(LoanId id) { loans_.erase(id); }
  // Refuses what it is waiting for, with that error.
  void withdraw(Borrower borrower);
  static Error withdrawn() { return {Errc::cancelled, "the task was cancelled"}; }
  // Its function has returned, and has kept it. Nothing waits for it from now on.
  void write_off(LoanId id);

  // `runs_may_free` says that they hold memory which they will give up without getting more.
  Round answer(bool runs_may_free);

  // Whether a loan will be given back without a further one being granted.
  bool any_will_end() const;
  // Whether the chunks could fit, were everything but the loans to leave the device.
  bool leave_room_for(ChunkMemory::Chunks chunks) const;
  bool any_waits() const { return !requests_.empty(); }
  bool empty() const { return loans_.empty() && requests_.empty(); }

 private:
  struct Loan {
    Pin chunk;
    Borrower borrower;
    bool is_written_off = false;
  };
  struct Request {
    LoanId id;
    ChunkRef chunk;
    Borrower borrower;
    Patience patience;
  };

  // Nothing while it has to wait.
  std::optional<AnswerLoan> try_answer(const Request& request, bool runs_may_free, Round& round);

  ChunkMemory& memory_;
  std::int64_t limit_bytes_;
  std::function<void(AnswerLoan)> tell_;
  std::map<LoanId, Loan> loans_;
  std::vector<Request> requests_;  // one that has a loan is loading
  LoanId last_id_ = 0;
};

}  // namespace shoal
