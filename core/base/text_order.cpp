// Sorts by a few bytes at a time, which it copies into integers, so that a comparison follows no pointer.
#include "core/base/text_order.hpp"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <algorithm>

namespace shoal {
namespace {

constexpr std::size_t key_bytes = 7;

struct Keyed {
  std::uint64_t key;
  std::size_t text;
};

// Texts that agree up to a depth.
struct Run {
  std::span<Keyed> entries;
  std::size_t depth;
  bool are_equal;
};

// The next bytes of a text, and then how many are left, which is one more than those if the text goes on.
std::uint64_t key_at(std::string_view text, std::size_t depth) {
  const auto left = text.size() - depth;
  std::uint64_t key = std::min(left, key_bytes + 1);
  for (std::size_t i = 0; i < std::min(left, key_bytes); ++i)
    key |= std::uint64_t{static_cast<unsigned char>(text[depth + i])} << (8 * (key_bytes - i));
  return key;
}

}  // namespace

std::vector<std::string_view> sorted_distinct(std::span<const std::string_view> texts, std::span<std::int32_t> ranks) {
  std::vector<Keyed> all(texts.size());
  for (std::size_t text = 0; text < all.size(); ++text) all[text].text = text;
  std::vector<std::string_view> distinct;
  std::vector<Run> runs{{all, 0, false}};  // the last is the first in order
  while (!runs.empty()) {
    auto [entries, depth, are_equal] = runs.back();
    runs.pop_back();
    if (are_equal) {
      if (!ranks.empty()) {
        for (const auto& entry : entries) ranks[entry.text] = static_cast<std::int32_t>(distinct.size());
      }
      distinct.push_back(texts[entries[0].text]);
      continue;
    }
    for (auto& entry : entries) entry.key = key_at(texts[entry.text], depth);
    boost::sort::pdqsort_branchless(entries.begin(), entries.end(),
                                    [](const Keyed& a, const Keyed& b) { return a.key < b.key; });
    while (!entries.empty()) {
      const auto key = entries.back().key;
      std::size_t count = 1;
      while (count < entries.size() && entries[entries.size() - count - 1].key == key) ++count;
      runs.push_back({entries.last(count), depth + key_bytes, count == 1 || (key & 0xffU) <= key_bytes});
      entries = entries.first(entries.size() - count);
    }
  }
  return distinct;
}

}  // namespace shoal
