#pragma once

#include "scheduler/graphs/catalogue.hpp"

#include <shoal/error.hpp>

#include <memory>

namespace shoal {

// The history of a client: the graphs that it no longer uses, but from which those that it does use came.
struct HistoryLimit {
  std::size_t graphs = 1000;
  std::int64_t size_bytes = 256 << 20;  // of the graphs, and of the uploads that the client holds for them
  bool checkpoints = true;              // see Checkpoints
};

struct HistorySize {
  std::int64_t graphs = 0;
  std::int64_t size_bytes = 0;
};

// The graphs that made persisted chunks, kept so that they can be run again.
class Lineage {
 public:
  enum class Origin : std::uint8_t {
    graph,
    futures,     // its graph only gives the sizes of its chunks
    checkpoint,  // its chunks come in pairs, and its graph copies each from the other
  };
  struct Recipe {
    std::shared_ptr<const Graph> graph;
    std::uint64_t serial;  // larger than that of any graph which it reads
    Origin origin = Origin::graph;
    std::vector<RequestId> parents{};
    std::int64_t size_bytes = 0;  // without its structure, which it may share
    HistorySize depth{};          // of the longest line of its ancestors
    ChunkRange backup{};          // the chunks of a checkpoint that its graph copies
    bool has_uploads = false;
    bool rests_on_futures = false;   // it or an ancestor has that origin
    std::optional<Error> failure{};  // if it never finished
    std::size_t children = 0;
    bool is_history = false;
  };
  // What a recipe that has gone or been replaced held on to.
  struct Forgotten {
    RequestId graph;
    Origin origin;
    bool had_uploads;
    ChunkRange backup;
  };
  struct History {
    HistorySize size{};
    std::map<const Structure*, std::size_t> structures{};  // with how many of its graphs have each
  };

  explicit Lineage(HistoryLimit limit) : limit_(limit) {}

  const Recipe& add(RequestId id, std::shared_ptr<const Graph> graph, std::span<const ChunkId> inputs,
                    Origin origin = Origin::graph);
  // Throws the graph's failure, if it has one.
  const Recipe& recipe(RequestId id) const;
  // Null if it has been forgotten.
  const Recipe* find(RequestId id) const;
  bool contains(RequestId id) const { return recipes_.contains(id); }
  std::string why_forgotten() const;
  std::uint64_t next_serial() { return next_serial_++; }

  const HistoryLimit& limit() const { return limit_; }
  const std::map<ClientId, History>& histories() const { return histories_; }
  HistorySize history_of(ClientId client) const;
  // The client's graphs that have finished, or that futures make, and that are not history.
  std::vector<RequestId> live_graphs(ClientId client) const;

  void finish(RequestId id) { live_.insert(id); }
  void fail(RequestId id, const Error& error) { recipes_.at(id).failure = error; }
  // The recipe of a future has begun or ceased to depend on the graph.
  void add_children(RequestId id, int count) { recipes_.at(id).children += count; }
  // Nothing uses it now. It becomes history if there is reason and room for that, and else is forgotten, with the
  // history that only it needed. There is always room if a checkpoint will clear it again.
  std::vector<Forgotten> retire(RequestId id, const Catalogue& catalogue, bool may_pass_limit);
  // From now on its chunks are made by copying those of a checkpoint, so it needs no history.
  std::vector<Forgotten> replace(RequestId id, std::shared_ptr<const Graph> copier, ChunkRange backup,
                                 const Catalogue& catalogue);
  // Forgets the largest graphs of the client's history, until that has no more than so many bytes.
  std::vector<Forgotten> trim(ClientId client, std::int64_t size_bytes, const Catalogue& catalogue);

 private:
  void count_in_history(RequestId id, const Recipe& recipe, int count);
  std::vector<Forgotten> let_go(RequestId id, const Recipe& recipe, const Catalogue& catalogue);

  HistoryLimit limit_;
  std::map<RequestId, Recipe> recipes_;
  std::set<RequestId> live_;
  std::map<ClientId, History> histories_;
  std::uint64_t next_serial_ = 1;
};

// The stored chunks that these outputs of a graph depend on.
std::vector<ChunkId> inputs_for(const Graph& graph, std::span<const std::uint32_t> outputs);

}  // namespace shoal
