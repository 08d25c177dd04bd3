// Random graphs, with what must come of them.
#pragma once

#include "tests/simulation/tasks.hpp"
#include "tests/simulation/world.hpp"

#include <set>

namespace shoal::simulation {

// What a graph, or one that it reads, has in it that may fail it.
using Excuses = std::set<Errc>;

// How a call or a future may end.
struct Prospects {
  std::shared_ptr<Excuses> excuses = std::make_shared<Excuses>();  // its own; a cancel adds to them later
  std::vector<std::shared_ptr<Excuses>> inherited{};
  bool doomed = false;  // it must not succeed

  void inherit(const Prospects& input);
  bool excuses_error(Errc code) const;
};

struct Persisted : Prospects {
  ChunkId chunk{};
  Value value{};
};

struct Workload : Prospects {
  Graph graph{};
  std::vector<Value> uploads{};
  std::vector<Value> values{};  // of each output
};

struct Appetite {
  std::int64_t memory_bytes;
  std::int64_t chunk_bytes;
  bool bad_tasks;
  bool futures;
};

Workload random_workload(World& world, const Appetite& appetite, std::span<const Persisted> readable);
// Two stages, as in array/lower/exchange.hpp, from some of the readable chunks and some new ones.
Workload random_exchange(World& world, const Appetite& appetite, std::span<const Persisted> readable);
Workload fetch_of(const Persisted& persisted);

}  // namespace shoal::simulation
