// What a worker's memory asks of its shell. AddSlab, Spill and Unspill each end in exactly one event.
#pragma once

#include "core/ir/piece.hpp"

#include <shoal/error.hpp>

#include <memory>
#include <optional>
#include <variant>

namespace shoal {

// A chunk's bytes in host memory or on disk, until the last holder drops it. Only the shell looks inside.
using SpilledCopy = std::shared_ptr<const void>;

struct AddSlab {
  std::int64_t size_bytes;
  bool awaits_peers = false;  // which have yet to unmap the memory that it replaces
};

struct FreeSlab {
  std::byte* start;
};

// Makes peers unmap this worker's slabs. The transfers with them fail, and their runs start again.
struct CloseLinks {};

struct Spill {
  std::uint64_t id;
  Bytes chunk;
};

struct Unspill {
  std::uint64_t id;
  SpilledCopy copy;
  Bytes into;
};

using LoanId = std::uint64_t;

// The chunk that was asked for is on the device, and stays until the loan is given back; or why not.
struct AnswerLoan {
  LoanId id;
  std::optional<Error> refusal{};
  bool is_contended = false;  // other borrowers hold memory
};

using MemoryAction = std::variant<AddSlab, FreeSlab, CloseLinks, Spill, Unspill>;

}  // namespace shoal
