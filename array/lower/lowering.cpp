#include "array/lower/lowering.hpp"

#include "array/lower/outline.hpp"

#include <algorithm>

namespace shoal {
namespace {

// Adds what the nodes of an opaque expression refer to: its stored chunks, its uploads or its kernel.
void add_items(Lowered& lowered, const Expression& node, std::uint64_t cluster) {
  auto& graph = lowered.graph;
  if (const auto* stored = node.as<expr::Stored>()) {
    const auto& chunks = stored->chunks_on(cluster);
    const auto count = static_cast<std::uint64_t>(chunk_count(node.grid));
    lowered.stored_owners.push_back(stored->owner);
    const auto first = graph.stored.size();
    graph.stored.resize(first + count);
    for (std::uint64_t chunk = 0; chunk < count; ++chunk)
      graph.stored[first + chunk] = {chunks.graph, chunks.first + chunk};
  } else if (const auto* host = node.as<expr::Host>()) {
    lowered.upload_sources.push_back(*host);
    const auto* start = host->memory.get();
    for (std::int64_t chunk = 0, count = chunk_count(node.grid); chunk < count; ++chunk) {
      start += lowered.uploads.emplace_back(start, product(chunk_box(node.grid, chunk).shape) * item_bytes(node.dtype))
                   .size();
    }
    lowered.upload_is_on_gpu.resize(lowered.uploads.size(), host->gpu.has_value());
  } else {
    const auto* blocks = node.as<expr::Blocks>();
    graph.kernels.push_back(blocks != nullptr ? blocks->kernel : encode(node.as<expr::Random>()->draw));
  }
}

// The same arrays, with each tailored node replaced by what it builds. Nothing if there is no such node.
std::vector<Expr> tailored(const Listing& listing, std::span<const Expr> roots, const Capacity& capacity) {
  std::vector<Expr> replaced;
  for (auto id = listing.size(); id-- > 0;) {
    const auto& node = listing[id];
    const auto* tailor = node.as<expr::Tailored>();
    if (tailor == nullptr && replaced.empty()) continue;
    replaced.resize(listing.size());
    auto inputs = node.inputs;
    for (std::size_t k = 0; const auto input : listing.inputs_of(id)) {
      if (replaced[input]) inputs[k] = replaced[input];
      ++k;
    }
    if (tailor != nullptr) {
      replaced[id] = tailor->build(inputs, capacity);
    } else if (inputs != node.inputs) {
      replaced[id] = make_sibling(Expression::Kind(node.kind), node.dtype, node.shared_grid, std::move(inputs));
    }
  }
  std::vector<Expr> new_roots;
  for (std::size_t root = 0; root < roots.size() && !replaced.empty(); ++root)
    new_roots.push_back(replaced[listing.roots()[root]] ? replaced[listing.roots()[root]] : roots[root]);
  return new_roots;
}

}  // namespace

Lowered lower(std::span<const Expr> roots, std::span<const Fate> fates, std::uint64_t cluster, OutlineCache* cache,
              const Capacity& capacity) {
  invariant(std::ranges::none_of(roots, &Expression::has_deferred), "deferred arrays are resolved before lowering");
  const Listing listing(roots);
  if (const auto others = tailored(listing, roots, capacity); !others.empty())
    return lower(others, fates, cluster, cache, capacity);
  const auto outline = cache != nullptr
                           ? cache->get(listing, fates, capacity)
                           : std::make_shared<const Outline>(build_outline(listing, fates, capacity.memory_bytes));
  Lowered lowered{.graph = {.structure = outline->structure}};
  for (const auto& [node, program, constants] : outline->items) {
    if (program.empty()) {
      add_items(lowered, listing[node], cluster);
      continue;
    }
    auto& kernel = lowered.graph.kernels.emplace_back();
    kernel.reserve(program.size() + constants.size());
    kernel = program;
    for (const auto constant : constants)
      kernel.push_back(static_cast<std::int64_t>(listing[constant].as<expr::Constant>()->bits));
  }
  return lowered;
}

}  // namespace shoal
