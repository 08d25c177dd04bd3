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

}  // namespace

Dictionary Dictionary::of(std::vector<std::string_view> texts) {
  if (std::ranges::adjacent_find(texts, std::greater_equal()) != texts.end()) texts = sorted_distinct(texts);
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
