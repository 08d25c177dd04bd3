// Nobody can foresee how many slots a key must try. So a batch of keys tries one slot each, without a branch, and those
// that have met another key stay for the next round. Each slot is asked for some time before it is read.
#include "routines/hash/hash.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace shoal {
namespace {

constexpr std::int64_t batch_rows = 512;
constexpr std::int64_t ahead = 32;

// All ones if the search for the key ends at a slot that has this key, and otherwise zero.
std::uint64_t ends_at(std::uint64_t held, std::uint64_t key) {
  return -std::uint64_t{std::min(held ^ key, ~held) == 0};
}

// Calls try_slot(slot, row, key) for each row, with one slot after another until it returns all ones.
template <class Key>
[[gnu::flatten]] void probe_rows(const HashSlots table, const Key* keys, std::int64_t rows, auto try_slot) {
  std::array<std::uint64_t, ahead> homes;
  const auto ask_for = [&](std::uint64_t row) {
    homes[row % ahead] = table.home_of(keys[row]);
    __builtin_prefetch(table.slots + homes[row % ahead]);
  };
  std::array<std::int64_t, batch_rows> waiting_rows;
  std::array<std::uint64_t, batch_rows> next_slots;
  std::uint64_t waiting = 0;
  const auto probe = [&](std::int64_t row, std::uint64_t slot) {
    const std::uint64_t is_done = try_slot(table.slots[slot], row, keys[row]);
    // If the search has ended, this is the same slot, so nothing is fetched in vain.
    const auto next = table.after(slot + is_done);
    __builtin_prefetch(table.slots + next);
    waiting_rows[waiting] = row;
    next_slots[waiting] = next;
    waiting += is_done + 1;
  };
  for (std::int64_t row = 0; row < std::min(ahead, rows); ++row) ask_for(row);
  for (std::int64_t row = 0; row < rows;) {
    for (const auto end = std::min(row + batch_rows, rows); row < end; ++row) {
      const auto home = homes[static_cast<std::uint64_t>(row) % ahead];
      if (row + ahead < rows) ask_for(row + ahead);
      probe(row, home);
    }
    // Only a chunk that is no table can lack a vacant slot.
    for (std::uint64_t round = 0; waiting > 0 && round < table.count; ++round) {
      const auto count = std::exchange(waiting, 0);
      for (std::uint64_t i = 0; i < count; ++i) probe(waiting_rows[i], next_slots[i]);
    }
    waiting = 0;
  }
}

void probe_rows(const HashSlots& table, const HashKeys& keys, auto try_slot) {
  keys.are_wide ? probe_rows(table, static_cast<const std::int64_t*>(keys.data), keys.count, try_slot)
                : probe_rows(table, static_cast<const std::int32_t*>(keys.data), keys.count, try_slot);
}

}  // namespace

void hash_build_on_cpu(Device& /*device*/, const HashBuild& build) {
  std::memset(build.table.slots, 0xFF, build.table.size_bytes());
  std::uint64_t repeats = 0;
  for (const auto& chunk : build.chunks) {
    probe_rows(build.table, chunk.keys, [&repeats, chunk](HashSlots::Slot& slot, std::int64_t row, std::uint64_t key) {
      const auto payload = chunk.payload(row);
      if (payload < 0) return ~std::uint64_t{0};
      const auto is_own = ends_at(slot.key, key);
      repeats |= is_own & ~slot.payload;
      slot.key &= key | ~is_own;
      slot.payload = std::min(slot.payload, payload | ~is_own);
      return is_own;
    });
  }
  *build.has_repeats = repeats != 0;
}

void hash_find_on_cpu(Device& /*device*/, const HashFind& find) {
  probe_rows(find.table, find.keys,
             [payloads = find.payloads](const HashSlots::Slot& slot, std::int64_t row, std::uint64_t key) {
               const auto is_done = ends_at(slot.key, key);
               payloads[row] = slot.payload;
               return is_done;
             });
}

}  // namespace shoal
