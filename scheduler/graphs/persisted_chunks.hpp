#pragma once

#include "scheduler/graphs/job.hpp"
#include "scheduler/graphs/lineage.hpp"
#include "scheduler/membership/outbox.hpp"

#include <deque>
#include <functional>

namespace shoal {

// Keeps the catalogue of persisted chunks and their lineage in step, and tells workers and clients what to free.
class PersistedChunks {
 public:
  PersistedChunks(const Membership& members, Outbox& outbox, HistoryLimit history)
      : members_(members), outbox_(outbox), lineage_(history) {}

  Catalogue& catalogue() { return catalogue_; }
  const Catalogue& catalogue() const { return catalogue_; }
  Lineage& lineage() { return lineage_; }
  const Lineage& lineage() const { return lineage_; }

  // Throws unless each chunk's client still holds it: with the cause if its graph has failed, or else Errc::data_lost.
  void require_wanted(std::span<const ChunkId> chunks) const;
  void note_failure(RequestId graph, const Error& error);
  // Its client no longer wants any chunk of this graph.
  void release_all(RequestId graph);
  // The jobs that make those of the job's inputs that are gone, apart from those that futures make. Throws if the
  // lineage does not reach that far.
  std::vector<Job> restores_for(const Job& job) const;
  bool can_restore(std::vector<ChunkId> chunks) const;
  // Why a chunk cannot be made whose graph has been forgotten.
  Error lost_history() const;
  // Whether the graph or an ancestor is made from a backup that passes the test.
  bool rests_on(RequestId graph, const std::function<bool(const ChunkRange&)>& test) const;

  // So many more recipes of futures depend on the graph.
  void add_citations(RequestId graph, int count);
  // See Lineage::replace.
  void replace_recipe(RequestId graph, std::shared_ptr<const Graph> copier, ChunkRange backup);
  void trim_history(ClientId client, std::int64_t size_bytes) { let_go(lineage_.trim(client, size_bytes, catalogue_)); }
  void free_unneeded();
  // The arrays that need their futures no more.
  std::vector<RequestId> take_forgotten_imports() { return std::exchange(forgotten_imports_, {}); }

  // Whether the client's history may pass its limit.
  std::function<bool(ClientId)> is_elastic = [](ClientId) { return false; };

 private:
  void let_go(std::span<const Lineage::Forgotten> forgotten);

  const Membership& members_;
  Outbox& outbox_;
  Catalogue catalogue_;
  Lineage lineage_;
  std::vector<RequestId> forgotten_imports_;
  std::deque<std::pair<RequestId, Error>> failures_;  // the latest
};

}  // namespace shoal
