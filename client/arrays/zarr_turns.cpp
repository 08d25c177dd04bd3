#include "client/arrays/zarr_turns.hpp"

#include "core/base/fail.hpp"
#include "core/os/awaited.hpp"
#include "core/os/fork.hpp"
#include "storage/base/host_box.hpp"

#include <algorithm>
#include <thread>

namespace shoal {
namespace {

std::mutex mutex;

// It is never freed, since async calls go on while the program exits.
std::vector<const RegionTurn*>& taken() {
  static auto* const turns = new std::vector<const RegionTurn*>();
  return *turns;
}

// A forked child forgets the turns of its parent's threads, which never end there.
[[gnu::constructor]] void install_handlers() {
  taken();
  hold_across_forks<mutex>();
  pthread_atfork(nullptr, nullptr, [] { taken().clear(); });
}

}  // namespace

bool TouchedObjects::meets(const TouchedObjects& other) const {
  return place == other.place && indexes.shape.size() == other.indexes.shape.size() &&
         product(intersection(indexes, other.indexes).shape) > 0;
}

// This polls, since a condition variable would keep its parent's waiters in a forked child.
RegionTurn::RegionTurn(std::vector<TouchedObjects> regions) : regions_(std::move(regions)) {
  const auto* supervisor = Supervisor::current();
  for (std::chrono::milliseconds pause(1); !try_to_take(); pause = std::min(2 * pause, Supervisor::period)) {
    if (supervisor != nullptr && supervisor->wants_stop()) {
      fail(Errc::cancelled, "the call was cancelled or timed out while it waited for another write to its array");
    }
    std::this_thread::sleep_for(pause);
  }
}

RegionTurn::~RegionTurn() {
  const std::scoped_lock lock(mutex);
  std::erase(taken(), this);
}

bool RegionTurn::try_to_take() const {
  const std::scoped_lock lock(mutex);
  for (const auto* other : taken()) {
    for (const auto& theirs : other->regions_) {
      if (std::ranges::any_of(regions_, [&](const auto& own) { return own.meets(theirs); })) return false;
    }
  }
  taken().push_back(this);
  return true;
}

}  // namespace shoal
