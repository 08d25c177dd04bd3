// A hash table from int32 or int64 keys to the least payload of the rows that have each key. Payloads are int64, and a
// row whose payload is negative is left out. A table that one kind of device has built can be read by the other.
//
// hash_build. Arguments: whether there are chunks of payloads, the first payload, and whether the payloads fall.
// Inputs: any number of chunks of keys, and then perhaps as many of payloads. Without those, the payloads rise or fall
// by one from the first, through all the chunks. Output: the table. Extra output: a bool, whether any key came twice.
//
// hash_find. Inputs: a table, and a chunk of keys. Output: the payload of each key, or -1.
#pragma once

#include "routines/base/items.hpp"

#include <vector>

namespace shoal {

// The size of a table, in int64 elements.
constexpr std::int64_t hash_table_words(std::int64_t rows) { return 4 * rows + 4; }

// A key is in the first slot from its home that no other key has taken. At least half of the slots stay vacant.
struct HashSlots {
  // Both words of a vacant slot are this, which is above every payload, and is -1 as a result.
  static constexpr std::uint64_t vacant = ~std::uint64_t{0};

  struct Slot {
    std::uint64_t key, payload;
  };

  Slot* slots;
  std::uint64_t count;  // from slot 1 on; slot 0 is only for the key that looks vacant

  // MurmurHash3's finaliser, which leaves 0 as it is.
  SHOAL_BOTH_DEVICES std::uint64_t home_of(std::uint64_t key) const {
    auto mixed = ~key;
    mixed = (mixed ^ mixed >> 33U) * 0xFF51AFD7ED558CCDU;
    mixed = (mixed ^ mixed >> 33U) * 0xC4CEB9FE1A85EC53U;
#ifdef __CUDA_ARCH__
    const std::uint64_t scaled = __umul64hi(mixed, count);
#else
    const auto scaled = static_cast<std::uint64_t>(static_cast<__uint128_t>(mixed) * count >> 64U);
#endif
    return scaled + std::uint64_t{mixed != 0};
  }
  SHOAL_BOTH_DEVICES std::uint64_t after(std::uint64_t slot) const { return slot != count ? slot + 1 : 1; }
  std::uint64_t size_bytes() const { return (count + 1) * sizeof(Slot); }
};

struct HashKeys {
  const void* data;
  std::int64_t count;
  bool are_wide;

  SHOAL_BOTH_DEVICES std::uint64_t operator[](std::int64_t row) const {
    return are_wide ? static_cast<const std::int64_t*>(data)[row] : static_cast<const std::int32_t*>(data)[row];
  }
};

struct HashRows {
  HashKeys keys;
  const std::int64_t* payloads;  // or null
  std::int64_t first_payload, payload_step;

  SHOAL_BOTH_DEVICES std::int64_t payload(std::int64_t row) const {
    return payloads != nullptr ? payloads[row] : first_payload + row * payload_step;
  }
};

struct HashBuild {
  HashSlots table;
  std::vector<HashRows> chunks;  // none is empty
  bool* has_repeats;
};

struct HashFind {
  HashSlots table;
  HashKeys keys;
  std::uint64_t* payloads;
};

HashBuild check_hash_build(const RoutineCall& call);
void hash_build_on_cpu(Device& device, const HashBuild& build);
void hash_build_on_gpu(Device& device, const HashBuild& build);

HashFind check_hash_find(const RoutineCall& call);
void hash_find_on_cpu(Device& device, const HashFind& find);
void hash_find_on_gpu(Device& device, const HashFind& find);

}  // namespace shoal
