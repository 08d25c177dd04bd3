#include "core/base/dictionary.hpp"

#include "core/base/fail.hpp"
#include "core/base/text_order.hpp"

#include <algorithm>
#include <ranges>

namespace shoal {
namespace {

auto texts_of(const Dictionary& dictionary) {
  return std::views::iota(0, dictionary.size()) |
         std::views::transform([&dictionary](std::int32_t code) { return dictionary[code]; });
}

std::int32_t rank_between(const Dictionary& dictionary, std::string_view text, std::int64_t first, std::int64_t end) {
  const auto texts = texts_of(dictionary);
  return static_cast<std::int32_t>(std::ranges::lower_bound(texts.begin() + first, texts.begin() + end, text) -
                                   texts.begin());
}

void check_count(std::size_t count) {
  if (count > INT32_MAX)
    fail(Errc::invalid_argument, "{} distinct strings are more than a column's limit of {}", count, INT32_MAX);
}

}  // namespace

Dictionary Dictionary::of(std::vector<std::string_view> texts) {
  if (std::ranges::adjacent_find(texts, std::greater_equal()) != texts.end()) texts = sorted_distinct(texts);
  check_count(texts.size());
  Dictionary dictionary;
  dictionary.offsets_.reserve(texts.size() + 1);
  for (const auto text : texts) dictionary.offsets_.push_back(dictionary.offsets_.back() + std::ssize(text));
  dictionary.bytes_.reserve(dictionary.offsets_.back());
  for (const auto text : texts) dictionary.bytes_ += text;
  return dictionary;
}

Dictionary Dictionary::merged(std::span<const Dictionary* const> parts) {
  if (parts.size() == 1) return *parts[0];
  if (parts.size() != 2) {
    std::vector<std::string_view> texts;
    for (const auto* part : parts) std::ranges::copy(texts_of(*part), std::back_inserter(texts));
    return of(std::move(texts));
  }
  const auto& a = *parts[0];
  const auto& b = *parts[1];
  Dictionary both;
  both.offsets_.reserve(a.offsets_.size() + b.offsets_.size());
  both.bytes_.reserve(a.bytes_.size() + b.bytes_.size());
  for (std::int32_t in_a = 0, in_b = 0; in_a < a.size() || in_b < b.size();) {
    const int order = in_a < a.size() && in_b < b.size() ? a[in_a].compare(b[in_b]) : in_a < a.size() ? -1 : 1;
    both.offsets_.push_back(std::ssize(both.bytes_ += order <= 0 ? a[in_a] : b[in_b]));
    in_a += order <= 0 ? 1 : 0;
    in_b += order >= 0 ? 1 : 0;
  }
  check_count(both.offsets_.size() - 1);
  return both;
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
