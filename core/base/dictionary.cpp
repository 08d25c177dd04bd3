#include "core/base/dictionary.hpp"

#include "core/base/fail.hpp"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <algorithm>
#include <ranges>

namespace shoal {
namespace {

constexpr std::size_t key_bytes = 7;

// The next bytes of a text, and then how many are left, which is one more than those if the text goes on.
std::uint64_t key_at(std::string_view text, std::size_t depth) {
  const auto left = text.size() - depth;
  std::uint64_t key = std::min(left, key_bytes + 1);
  for (std::size_t i = 0; i < std::min(left, key_bytes); ++i)
    key |= std::uint64_t{static_cast<unsigned char>(text[depth + i])} << (8 * (key_bytes - i));
  return key;
}

// Sorts by a few bytes at a time, which lie beside the views, so that a comparison follows no pointer.
void sort_distinct(std::vector<std::string_view>& texts) {
  struct Keyed {
    std::uint64_t key;
    std::string_view text;
  };
  std::vector<Keyed> all;
  all.reserve(texts.size());
  for (const auto text : texts) all.push_back({0, text});
  texts.clear();

  // The texts of a run agree up to its depth. The last run is the first in order.
  std::vector<std::pair<std::span<Keyed>, std::size_t>> runs{{all, 0}};
  while (!runs.empty()) {
    auto [run, depth] = runs.back();
    runs.pop_back();
    if (run.size() == 1) {
      texts.push_back(run[0].text);
      continue;
    }
    for (auto& entry : run) entry.key = key_at(entry.text, depth);
    boost::sort::pdqsort_branchless(run.begin(), run.end(),
                                    [](const Keyed& a, const Keyed& b) { return a.key < b.key; });
    while (!run.empty()) {
      auto first = run.size() - 1;
      while (first > 0 && run[first - 1].key == run.back().key) --first;
      const bool have_ended = (run.back().key & 0xffU) <= key_bytes;
      runs.emplace_back(have_ended ? run.last(1) : run.subspan(first), depth + key_bytes);
      run = run.first(first);
    }
  }
}

auto texts_of(const Dictionary& dictionary) {
  return std::views::iota(0, dictionary.size()) |
         std::views::transform([&dictionary](std::int32_t code) { return dictionary[code]; });
}

std::int32_t rank_between(const Dictionary& dictionary, std::string_view text, std::int64_t first, std::int64_t end) {
  const auto texts = texts_of(dictionary);
  return static_cast<std::int32_t>(std::ranges::lower_bound(texts.begin() + first, texts.begin() + end, text) -
                                   texts.begin());
}

}  // namespace

Dictionary Dictionary::of(std::vector<std::string_view> texts) {
  if (std::ranges::adjacent_find(texts, std::greater_equal()) != texts.end()) sort_distinct(texts);
  if (texts.size() > INT32_MAX)
    fail(Errc::invalid_argument, "{} distinct strings are more than a column's limit of {}", texts.size(), INT32_MAX);
  Dictionary dictionary;
  dictionary.offsets_.reserve(texts.size() + 1);
  for (const auto text : texts) dictionary.offsets_.push_back(dictionary.offsets_.back() + std::ssize(text));
  dictionary.bytes_.reserve(dictionary.offsets_.back());
  for (const auto text : texts) dictionary.bytes_ += text;
  return dictionary;
}

Dictionary Dictionary::merged(std::span<const Dictionary* const> parts) {
  std::vector<std::string_view> texts;
  if (parts.size() == 2) {
    std::ranges::set_union(texts_of(*parts[0]), texts_of(*parts[1]), std::back_inserter(texts));
  } else {
    for (const auto* part : parts) std::ranges::copy(texts_of(*part), std::back_inserter(texts));
  }
  return of(std::move(texts));
}

std::int32_t Dictionary::rank_of(std::string_view text) const { return rank_between(*this, text, 0, size()); }

std::optional<std::int32_t> Dictionary::find(std::string_view text) const {
  const auto rank = rank_of(text);
  return rank < size() && (*this)[rank] == text ? std::optional(rank) : std::nullopt;
}

std::vector<std::int32_t> Dictionary::codes_in(const Dictionary& larger) const {
  std::vector<std::int32_t> codes;
  codes.reserve(size());
  std::int64_t first = 0;
  for (const auto text : texts_of(*this)) {
    // Steps that double find the next string quickly, whether it is near or far.
    std::int64_t last = first;
    for (std::int64_t step = 1; last < larger.size() && larger[static_cast<std::int32_t>(last)] < text; step *= 2) {
      first = last + 1;
      last += step;
    }
    codes.push_back(rank_between(larger, text, first, std::min<std::int64_t>(last, larger.size())));
    first = codes.back() + 1;
  }
  return codes;
}

}  // namespace shoal
