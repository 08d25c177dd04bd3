// Nobody can foresee how many slots a key must try. So a batch of keys tries one slot each, without a branch, and those
// that have met another key stay for the next round. Each slot is asked for some time before it is read.
#include "routines/hash/hash.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace shoal {
namespace {

constexpr std::size_t batch_rows = 512;
constexpr std::size_t ahead = 32;

struct Probe {
  std::uint64_t key;
  std::uint64_t slot;
  std::uint64_t cargo;  // the payload to enter, or the row whose payload is wanted
};

// All ones if the search for the key ends at a slot that has this key, and otherwise zero.
std::uint64_t ends_at(std::uint64_t held, std::uint64_t key) {
  return -std::uint64_t{std::min(held ^ key, ~held) == 0};
}

// Calls try_slot(slot, key, cargo) until it returns all ones, for each row whose cargo is not negative.
void probe_rows(const HashSlots table, const HashKeys keys, auto cargo_of, auto try_slot) {
  std::array<Probe, batch_rows + ahead> probes{};
  for (std::int64_t first = 0; first < keys.count; first += batch_rows) {
    std::size_t count = 0;
    for (auto row = first; row < std::min<std::int64_t>(first + batch_rows, keys.count); ++row) {
      const auto key = keys[row];
      const std::int64_t cargo = cargo_of(row);
      probes[count] = {key, table.home_of(key), static_cast<std::uint64_t>(cargo)};
      if (count < ahead) __builtin_prefetch(table.slots + probes[count].slot);
      count += cargo >= 0 ? 1 : 0;
    }
    // Only a chunk that is no table can lack a vacant slot.
    for (std::uint64_t round = 0; count > 0 && round < table.count; ++round) {
      std::size_t left = 0;
      for (std::size_t i = 0; i < count; ++i) {
        __builtin_prefetch(table.slots + probes[i + ahead].slot);
        const auto [key, slot, cargo] = probes[i];
        const std::uint64_t is_done = try_slot(table.slots[slot], key, cargo);
        const auto next = table.after(slot + is_done);
        __builtin_prefetch(table.slots + next);
        probes[left] = {key, next, cargo};
        left += is_done + 1;
      }
      count = left;
    }
  }
}

}  // namespace

void hash_build_on_cpu(Device& /*device*/, const HashBuild& build) {
  std::memset(build.table.slots, 0xFF, build.table.size_bytes());
  std::uint64_t repeats = 0;
  const auto enter = [&](HashSlots::Slot& slot, std::uint64_t key, std::uint64_t payload) {
    const auto held = slot;
    const auto is_own = ends_at(held.key, key);
    repeats |= is_own & ~held.payload;
    slot.key = held.key & (key | ~is_own);
    slot.payload = std::min(held.payload, payload | ~is_own);
    return is_own;
  };
  for (const auto& chunk : build.chunks)
    probe_rows(build.table, chunk.keys, [chunk](std::int64_t row) { return chunk.payload(row); }, enter);
  *build.has_repeats = repeats != 0;
}

void hash_find_on_cpu(Device& /*device*/, const HashFind& find) {
  const auto read = [payloads = find.payloads](const HashSlots::Slot& slot, std::uint64_t key, std::uint64_t row) {
    payloads[row] = slot.payload;
    return ends_at(slot.key, key);
  };
  probe_rows(find.table, find.keys, [](std::int64_t row) { return row; }, read);
}

}  // namespace shoal
