// What the worker's state machine asks of its shell. All but messages and FreeSlab end in exactly one event.
#pragma once

#include "comm/messages.hpp"
#include "core/piece.hpp"

#include <memory>

namespace shoal {

struct Report {  // to the scheduler
  Message message;
};

struct AddSlab {
  std::int64_t size_bytes;
};

struct FreeSlab {
  std::byte* start;
};

// Tasks of one run. Those of one wave do not depend on each other.
struct Batch {
  struct Call {
    NodeId node;
    std::uint32_t wave;
    Bytes output;
    std::size_t first_input;
  };

  std::shared_ptr<const Plan> plan;
  std::vector<Call> calls{};  // by wave, then by kernel
  std::vector<Bytes> inputs{};
};

struct SendChunk {
  TransferId transfer;
  LinkId link;
  TransferId asked_as;
  Bytes chunk;
  bool to_host;
};

struct FetchChunk {
  std::variant<WorkerId, LinkId> holder;  // a link leads to a client
  msg::Fetch request;
  Bytes into;
};

using Action = std::variant<Report, Send, AddSlab, FreeSlab, Batch, SendChunk, FetchChunk>;

}  // namespace shoal
