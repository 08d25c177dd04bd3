#include "worker/memory/loans.hpp"

#include "core/base/byte_size.hpp"

#include <algorithm>
#include <set>

namespace shoal {

LoanId Loans::lend(const ChunkRef& chunk, Borrower borrower) {
  memory_.reserve({&chunk, 1});  // which counts as a use
  loans_.emplace(++last_id_, Loan{Pin(chunk), borrower});
  return last_id_;
}

LoanId Loans::ask(ChunkRef chunk, Borrower borrower, Patience patience) {
  if (requests_.empty()) memory_.forget_refusals();
  requests_.push_back({++last_id_, std::move(chunk), borrower, patience});
  return last_id_;
}

void Loans::write_off(LoanId id) {
  if (const auto found = loans_.find(id); found != loans_.end()) found->second.is_written_off = true;
}

void Loans::withdraw(Borrower borrower) {
  std::erase_if(requests_, [&](const Request& request) {
    const bool is_withdrawn = request.borrower == borrower && !loans_.contains(request.id);
    if (is_withdrawn) tell_({request.id, withdrawn()});
    return is_withdrawn;
  });
}

bool Loans::leave_room_for(ChunkMemory::Chunks chunks) const {
  if (loans_.empty()) return true;
  std::set<const Chunk*> all;
  for (const auto& chunk : chunks) all.insert(chunk.get());
  for (const auto& [id, loan] : loans_) all.insert(loan.chunk.operator->());
  std::int64_t size_bytes = 0;
  for (const auto* chunk : all) size_bytes += ExtentPool::rounded(chunk->size_bytes);
  return size_bytes <= limit_bytes_;
}

bool Loans::any_will_end() const {
  return std::ranges::any_of(loans_, [this](const auto& entry) {
    const auto waits = [&](const Request& request) {
      return request.borrower == entry.second.borrower && request.patience == Patience::for_work;
    };
    return !entry.second.is_written_off && std::ranges::none_of(requests_, waits);
  });
}

Loans::Round Loans::answer(bool runs_may_free) {
  Round round;
  for (auto next = requests_.begin(); next != requests_.end();) {
    auto answered = try_answer(*next, runs_may_free, round);
    next = answered ? requests_.erase(next) : next + 1;
    if (answered) tell_(std::move(*answered));
  }
  return round;
}

std::optional<AnswerLoan> Loans::try_answer(const Request& request, bool runs_may_free, Round& round) {
  const auto& [id, chunk, borrower, patience] = request;
  const ChunkMemory::Chunks needs(&chunk, 1);
  if (ExtentPool::rounded(chunk->size_bytes) > limit_bytes_) {
    return AnswerLoan{id, make_error(Errc::out_of_memory, "an array of {} is over the memory limit of {}",
                                     format_bytes(chunk->size_bytes), format_bytes(limit_bytes_))};
  }
  while (!loans_.contains(id)) {
    if (memory_.reserve(needs)) {
      loans_.emplace(id, Loan{Pin(chunk), borrower});
    } else if (const bool may_fit = leave_room_for(needs);
               may_fit && (memory_.growing() || memory_.grow(needs) || memory_.spilling())) {
      round.claims_memory = true;
      return {};
    } else if (may_fit && memory_.evict_others(needs)) {
      continue;
    } else if (patience == Patience::for_work && (runs_may_free || memory_.busy() || any_will_end())) {
      return {};
    } else if (patience == Patience::for_work && memory_.merge_slabs(needs)) {
      round = {true, true};
      return {};
    } else {
      const auto is_rivals = [&](const auto& entry) {
        return entry.second.borrower != request.borrower && !entry.second.is_written_off;
      };
      return AnswerLoan{id, memory_.shortage(needs), std::ranges::any_of(loans_, is_rivals)};
    }
  }
  if (chunk->loading) return {};
  if (chunk->has_place()) return AnswerLoan{id};
  loans_.erase(id);
  return AnswerLoan{id, memory_.load_error()};
}

}  // namespace shoal
