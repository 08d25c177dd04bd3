#include "scheduler/graphs/strands.hpp"

#include <algorithm>

namespace shoal {
namespace {

// Of one client and priority. Each strand may hold memory, and more of them would only compete for it.
constexpr std::size_t max_strands = 4;

}  // namespace

Strands::Place Strands::enter(ClientId client, int priority, double cost, const Place& followed) {
  auto& strands = strands_[client];
  Strand* chosen = nullptr;
  std::size_t count = 0;
  for (auto& strand : strands) {
    if (strand.priority != priority) continue;
    if (strand.id == followed.strand) {
      chosen = &strand;
      count = max_strands;
      break;
    }
    ++count;
    if (chosen == nullptr || strand.cost < chosen->cost) chosen = &strand;
  }
  if (chosen == nullptr || count < max_strands) {
    last_id_ = last_id_ % UINT32_MAX + 1;
    chosen = &strands.emplace_back(last_id_, priority);
  }
  ++chosen->runs;
  chosen->cost += cost;
  return {client, chosen->id, cost};
}

void Strands::leave(const Place& place) {
  if (place.strand == 0) return;
  auto& strands = strands_.at(place.client);
  const auto strand = std::ranges::find(strands, place.strand, &Strand::id);
  strand->cost -= place.cost;
  if (--strand->runs == 0) strands.erase(strand);
  if (strands.empty()) strands_.erase(place.client);
}

}  // namespace shoal
