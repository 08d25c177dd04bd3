// What the worker's state machine asks of its shell. A batch or a transfer ends in exactly one event.
#pragma once

#include "comm/protocol/messages.hpp"
#include "worker/memory/lane.hpp"
#include "worker/memory/memory_actions.hpp"

#include <algorithm>
#include <atomic>
#include <memory>

namespace shoal {

struct TellScheduler {
  Message message;
};

// Tasks of one run. Those of one wave do not depend on each other.
struct Batch {
  struct Call {
    NodeId node;
    std::uint32_t wave;
    Bytes output;
    std::size_t first_input;
    std::uint32_t uses = 0;  // of its output: as an input of the run's tasks, as an export, or to keep
    std::uint32_t first_extra_output = 0;
    Bytes scratch{};  // of a routine
  };

  std::shared_ptr<const Plan> plan;
  std::uint64_t id = 0;
  Lane lane = 0;
  std::vector<Call> calls{};  // by wave, then by kernel
  std::vector<Bytes> inputs{};
  std::vector<Bytes> extra_outputs{};

  std::span<const Bytes> inputs_of(const Call& call) const {
    return std::span(inputs).subspan(call.first_input, plan->part.nodes()[call.node].input_count);
  }
  std::span<const Bytes> extra_outputs_of(const Call& call) const {
    return std::span(extra_outputs).subspan(call.first_extra_output, plan->part.extra_outputs_of(call.node));
  }

  // Set when its run is dropped, and by its lane when it fails. The lane then starts no more of it, nor of the batches
  // that would read what it has not written.
  using Stopped = std::shared_ptr<std::atomic<bool>>;
  Stopped stopped = std::make_shared<std::atomic<bool>>();
  std::vector<Stopped> makers_of_inputs{};

  bool must_stop() const {
    return *stopped || std::ranges::any_of(makers_of_inputs, [](const Stopped& maker) { return maker->load(); });
  }
};

// The one answer to scratch_wanted(). Empty if there is no room.
struct GrantScratch {
  Lane lane;
  std::optional<Bytes> memory;
};

struct SendChunk {
  TransferId transfer;
  LinkId link;
  TransferId asked_as;
  std::variant<Bytes, SpilledCopy> chunk;
  bool to_host;
  std::optional<Lane> idle_lane;  // that may copy it to the host without a wait
  std::optional<SharedRows> rows{};
};

struct FetchChunk {
  std::variant<WorkerId, LinkId> holder;  // a link leads to a client
  msg::Fetch request;
  Bytes into;
};

using Action = std::variant<TellScheduler, Send, AddSlab, FreeSlab, CloseLinks, Spill, Unspill, Batch, GrantScratch,
                            SendChunk, FetchChunk, AnswerLoan>;

}  // namespace shoal
