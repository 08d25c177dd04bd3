#include "scheduler/graphs/catalogue.hpp"

#include <algorithm>

namespace shoal {
namespace {

ChunkId end_of(const ChunkRange& chunks) { return {chunks.graph, chunks.first + chunks.count}; }

}  // namespace

void Catalogue::add(RequestId id, const Graph& graph) {
  auto& kept = *graphs_.emplace(id, std::make_unique<Kept>()).first->second;
  kept.entries.reserve(graph.outputs().size());
  for (const auto& output : graph.outputs()) {
    if (output.index == 0 || kept.spreads.empty())
      kept.spreads.push_back({{id, kept.entries.size(), 0}, output.fate == Fate::keep_contiguous});
    ++kept.spreads.back().chunks.count;
    kept.entries.push_back({.size_bytes = graph.nodes()[output.node].size_bytes,
                            .wanted = output.fate != Fate::fetch,
                            .home = output.home});
    kept.uses += kept.entries.back().wanted ? 1 : 0;
  }
}

void Catalogue::erase(RequestId id) {
  graphs_.erase(id);
  last_kept_ = nullptr;
}

Catalogue::Kept* Catalogue::look_up(RequestId id) const {
  const auto found = graphs_.find(id);
  return found != graphs_.end() ? found->second.get() : nullptr;
}

Catalogue::Kept& Catalogue::existing(RequestId id) {
  auto* kept = kept_of(id);
  invariant(kept != nullptr, "a chunk's graph is in the catalogue");
  return *kept;
}

Catalogue::Spread& Catalogue::spread_of(ChunkId chunk) {
  return *std::prev(std::ranges::upper_bound(existing(chunk.graph).spreads, chunk.output, {},
                                             [](const Spread& spread) { return spread.chunks.first; }));
}

std::int64_t& Catalogue::bytes_of(WorkerId worker) {
  if (worker >= bytes_at_.size()) bytes_at_.resize(worker + 1);
  return bytes_at_[worker];
}

template <class Change>
void Catalogue::update(ChunkId chunk, Change change) {
  auto& kept = existing(chunk.graph);
  auto& entry = kept.entries[chunk.output];
  kept.uses -= entry.needed() ? 1 : 0;
  change(entry);
  entry.needed() ? void(++kept.uses) : discard(chunk);
  if (kept.uses == 0) idle_.insert(chunk.graph);
}

void Catalogue::set_maker(std::span<const ChunkId> chunks, JobId maker) {
  for (const auto chunk : chunks) update(chunk, [=](Entry& entry) { entry.maker = maker; });
}

void Catalogue::add_readers(std::span<const ChunkId> chunks, int count) {
  for (const auto chunk : chunks) update(chunk, [=](Entry& entry) { entry.readers += count; });
}

void Catalogue::add_jobs(RequestId id, int count) {
  auto& kept = existing(id);
  kept.uses += count;
  kept.jobs += count;
  if (!in_use(id)) idle_.insert(id);
}

void Catalogue::release(ChunkRange chunks) {
  for (std::uint64_t i = 0; i < chunks.count && find({chunks.graph, chunks.first + i}) != nullptr; ++i) {
    update({chunks.graph, chunks.first + i}, [](Entry& entry) { entry.wanted = false; });
  }
}

void Catalogue::place(ChunkId chunk, std::optional<WorkerId> holder) {
  auto& entry = existing(chunk.graph).entries[chunk.output];
  if (entry.holder) bytes_of(*entry.holder) -= entry.size_bytes;
  entry.holder = holder;
  if (entry.holder) bytes_of(*entry.holder) += entry.size_bytes;
}

void Catalogue::discard(ChunkId chunk) {
  const auto holder = find(chunk)->holder;
  if (!holder) return;
  if (freed_.empty() || end_of(freed_.back().chunks) != chunk) freed_.push_back({{chunk.graph, chunk.output, 0}, {}});
  ++freed_.back().chunks.count;
  freed_.back().holders.insert(*holder);
  place(chunk, {});
}

std::vector<Catalogue::Freed> Catalogue::take_freed() {
  std::ranges::sort(freed_, {}, [](const Freed& freed) { return ChunkId{freed.chunks.graph, freed.chunks.first}; });
  std::vector<Freed> ranges;
  for (auto& next : std::exchange(freed_, {})) {
    if (ranges.empty() || end_of(ranges.back().chunks) != ChunkId{next.chunks.graph, next.chunks.first}) {
      ranges.push_back(std::move(next));
    } else {
      ranges.back().chunks.count += next.chunks.count;
      ranges.back().holders.merge(next.holders);
    }
  }
  return ranges;
}

std::int64_t Catalogue::bytes_at(WorkerId worker) const { return worker < bytes_at_.size() ? bytes_at_[worker] : 0; }

std::vector<ChunkId> Catalogue::needed_chunks(RequestId id) const {
  std::vector<ChunkId> needed;
  for (ChunkId chunk{id, 0}; const auto& entry : graphs_.at(id)->entries) {
    if (entry.needed()) needed.push_back(chunk);
    ++chunk.output;
  }
  return needed;
}

std::vector<ChunkId> Catalogue::held_by(WorkerId worker) const {
  std::vector<ChunkId> held;
  for (const auto& [graph, kept] : graphs_) {
    for (std::size_t i = 0; i < kept->entries.size(); ++i) {
      if (kept->entries[i].holder == worker) held.push_back({graph, i});
    }
  }
  return held;
}

std::vector<RequestId> Catalogue::graphs(RequestId first, RequestId end) const {
  std::vector<RequestId> found;
  for (auto it = graphs_.lower_bound(first); it != graphs_.end() && it->first < end; ++it) found.push_back(it->first);
  return found;
}

}  // namespace shoal
