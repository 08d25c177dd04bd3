// Sorts by a few bytes at a time, which it copies into integers, so that a comparison follows no pointer.
#include "core/base/text_order.hpp"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <algorithm>
#include <cstring>

namespace shoal {
namespace {

constexpr std::size_t key_bytes = 7;

struct Keyed {
  std::uint64_t key;  // once its place is final, whether its text differs from the one before
  std::size_t text;
};

// Texts that agree up to a depth.
struct Run {
  std::span<Keyed> entries;
  std::size_t depth;
};

// The next bytes of a text, and then how many are left, which is one more than those if the text goes on.
std::uint64_t key_at(std::string_view text, std::size_t depth) {
  const auto left = text.size() - depth;
  std::uint64_t key = std::min(left, key_bytes + 1);
  if (std::uint64_t word = 0; left > key_bytes) {
    std::memcpy(&word, text.data() + depth, sizeof word);
    return (__builtin_bswap64(word) & ~std::uint64_t{0xff}) | key;
  }
  for (std::size_t i = 0; i < left; ++i)
    key |= std::uint64_t{static_cast<unsigned char>(text[depth + i])} << (8 * (key_bytes - i));
  return key;
}

std::size_t shared_prefix_bytes(std::span<const std::string_view> texts) {
  auto prefix = texts[0];
  for (const auto text : texts) {
    if (prefix.empty()) break;
    if (!text.starts_with(prefix)) prefix = {prefix.begin(), std::ranges::mismatch(prefix, text).in1};
  }
  return prefix.size();
}

}  // namespace

std::vector<std::string_view> sorted_distinct(std::span<const std::string_view> texts, std::span<std::int32_t> ranks) {
  if (texts.empty()) return {};
  std::vector<Keyed> all(texts.size());
  for (std::size_t text = 0; text < all.size(); ++text) all[text].text = text;
  std::size_t distinct_count = 0;
  std::vector<Run> runs{{all, shared_prefix_bytes(texts)}};
  while (!runs.empty()) {
    auto [entries, depth] = runs.back();
    runs.pop_back();
    for (auto& entry : entries) entry.key = key_at(texts[entry.text], depth);
    boost::sort::pdqsort_branchless(entries.begin(), entries.end(),
                                    [](const Keyed& a, const Keyed& b) { return a.key < b.key; });
    for (std::size_t count = 0; !entries.empty(); entries = entries.subspan(count)) {
      const auto key = entries[0].key;
      for (count = 1; count < entries.size() && entries[count].key == key; ++count) entries[count].key = 0;
      if (count > 1 && (key & 0xffU) > key_bytes) {
        runs.push_back({entries.first(count), depth + key_bytes});
      } else {
        entries[0].key = 1;
        ++distinct_count;
      }
    }
  }

  std::vector<std::string_view> distinct;
  distinct.reserve(distinct_count);
  for (const auto& [is_new, text] : all) {
    if (is_new != 0) distinct.push_back(texts[text]);
    if (!ranks.empty()) ranks[text] = static_cast<std::int32_t>(distinct.size() - 1);
  }
  return distinct;
}

}  // namespace shoal
