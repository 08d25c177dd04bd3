#include "scheduler/catalogue.hpp"

#include <algorithm>

namespace shoal {

void Catalogue::add(RequestId id, const Graph& graph) {
  auto& kept = graphs_[id];
  kept.entries.reserve(graph.outputs().size());
  for (const auto& output : graph.outputs()) {
    kept.entries.push_back({.size_bytes = graph.nodes()[output.node].size_bytes, .wanted = output.fate != Fate::fetch});
    kept.uses += kept.entries.back().wanted ? 1 : 0;
  }
}

const Catalogue::Entry* Catalogue::find(ChunkId chunk) const {
  const auto found = graphs_.find(chunk.graph);
  if (found == graphs_.end() || chunk.output >= found->second.entries.size()) return nullptr;
  return &found->second.entries[chunk.output];
}

template <class Change>
void Catalogue::update(ChunkId chunk, Change change) {
  auto& kept = graphs_.at(chunk.graph);
  auto& entry = kept.entries[chunk.output];
  kept.uses -= entry.needed() ? 1 : 0;
  change(entry);
  entry.needed() ? void(++kept.uses) : discard(chunk);
  if (kept.uses == 0) idle_.insert(chunk.graph);
}

void Catalogue::set_maker(ChunkId chunk, JobId maker) {
  update(chunk, [=](Entry& entry) { entry.maker = maker; });
}

void Catalogue::add_readers(ChunkId chunk, int count) {
  update(chunk, [=](Entry& entry) { entry.readers += count; });
}

void Catalogue::add_jobs(RequestId id, int count) {
  graphs_.at(id).uses += count;
  if (!in_use(id)) idle_.insert(id);
}

void Catalogue::release(ChunkRange chunks) {
  for (std::uint64_t i = 0; i < chunks.count && find({chunks.graph, chunks.first + i}) != nullptr; ++i) {
    update({chunks.graph, chunks.first + i}, [](Entry& entry) { entry.wanted = false; });
  }
}

void Catalogue::place(ChunkId chunk, std::optional<WorkerId> holder) {
  auto& entry = graphs_.at(chunk.graph).entries[chunk.output];
  if (entry.holder) bytes_at_[*entry.holder] -= entry.size_bytes;
  entry.holder = holder;
  if (entry.holder) bytes_at_[*entry.holder] += entry.size_bytes;
}

void Catalogue::discard(ChunkId chunk) {
  const auto holder = find(chunk)->holder;
  if (!holder) return;
  freed_.emplace_back(chunk, *holder);
  place(chunk, {});
}

std::vector<Catalogue::Freed> Catalogue::take_freed() {
  if (!std::ranges::is_sorted(freed_)) std::ranges::sort(freed_);
  std::vector<Freed> ranges;
  for (const auto& [chunk, holder] : std::exchange(freed_, {})) {
    const auto follows = [&](const ChunkRange& last) { return ChunkId{last.graph, last.first + last.count} == chunk; };
    if (ranges.empty() || !follows(ranges.back().chunks)) ranges.push_back({{chunk.graph, chunk.output, 0}, {}});
    ++ranges.back().chunks.count;
    ranges.back().holders.insert(holder);
  }
  return ranges;
}

std::int64_t Catalogue::bytes_at(WorkerId worker) const {
  return bytes_at_.contains(worker) ? bytes_at_.at(worker) : 0;
}

std::vector<ChunkId> Catalogue::held_by(WorkerId worker) const {
  std::vector<ChunkId> held;
  for (const auto& [graph, kept] : graphs_) {
    for (std::size_t i = 0; i < kept.entries.size(); ++i) {
      if (kept.entries[i].holder == worker) held.push_back({graph, i});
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
