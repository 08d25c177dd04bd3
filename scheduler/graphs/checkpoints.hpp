#pragma once

#include "scheduler/graphs/persisted_chunks.hpp"

#include <chrono>

namespace shoal {

// Keeps the history of a long loop short. Now and then a job copies the client's live arrays, and their graphs are
// replaced by ones that copy them back. Each chunk is kept twice, by its holder and by a peer, since the loop soon
// drops the chunk itself, and a lost worker takes one copy with it.
class Checkpoints {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  Checkpoints(const Membership& members, PersistedChunks& persisted) : members_(members), persisted_(persisted) {}

  // The jobs of the checkpoints that are due. Their graphs are in the catalogue, and each call ends in one ended().
  std::vector<Job> take_due(Instant now, const std::function<RequestId(ClientId)>& next_call);
  void ended(RequestId call, bool succeeded);
  void client_lost(ClientId client) { clients_.erase(client); }

  // Whether a checkpoint can be expected to clear the client's history.
  bool can_clear(ClientId client) const;
  // Whether its new steps must wait for one.
  bool holds_up(ClientId client) const;

 private:
  // The chunks of one graph in a checkpoint.
  struct Saved {
    RequestId graph;
    std::vector<ChunkId> chunks;
  };
  struct OfClient {
    std::vector<Saved> saving{};  // empty between checkpoints
    Instant started{};
    std::optional<Instant> rests_until = Instant();  // empty from a start until the tick after the end
    HistorySize history_at_start{};
    HistorySize uncleared{};     // what the last one left, of the history that there was when it began
    std::size_t departures = 0;  // of workers, before that
    bool has_copies = false;
    int failures = 0;  // in a row
  };

  bool is_due(ClientId client, OfClient& state, Instant now) const;
  void leave_uncleared(ClientId client, OfClient& state, HistorySize uncleared);
  bool has_lost_a_copy(const ChunkRange& backup) const;
  std::vector<Saved> choose(ClientId client, const OfClient& state, bool shallow_too) const;
  Job job_for(RequestId call, std::span<const Saved> saving);

  const Membership& members_;
  PersistedChunks& persisted_;
  std::map<ClientId, OfClient> clients_;  // that have had a history
};

}  // namespace shoal
