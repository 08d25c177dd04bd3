#pragma once

#include "core/base/fail.hpp"
#include "core/base/text_order.hpp"
#include "storage/tables/local_strings.hpp"

#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <memory_resource>
#include <string_view>
#include <vector>

namespace shoal {

inline LocalStrings local_strings_of(std::span<const std::string_view> texts) {
  std::vector<std::int32_t> places(texts.size());
  auto sorted = Dictionary::of(sorted_distinct(texts, places));
  return {std::move(sorted), std::move(places)};
}

// Numbers strings in the order in which they come, and gives a repeat its earlier number. If the first strings hardly
// repeat, every later string gets a new number without a search. The numbers depend only on the strings.
class StringNumbering {
 public:
  enum class Texts { borrowed, copied, unwanted };

  explicit StringNumbering(Texts kept = Texts::copied) : kept_(kept) {}

  std::int32_t number_of(std::string_view text) {
    if (slots_.empty()) return append(text);
    ++searches_;
    const auto key = key_of(text);
    for (auto place = place_of(key);; place = (place + 1) & (slots_.size() - 1)) {
      const auto& slot = slots_[place];
      if (slot.number < 0) return add(text, key, place);
      if (slot.key == key && (text.size() < sizeof key || texts_[slot.number] == text)) return slot.number;
    }
  }

  // Gives the next number, without a search.
  std::int32_t append(std::string_view text) {
    if (count_ == std::numeric_limits<std::int32_t>::max())
      fail(Errc::invalid_argument, "a column has more than {} distinct strings", count_);
    if (kept_ == Texts::unwanted && slots_.empty()) return count_++;
    if (kept_ != Texts::borrowed) {
      auto* bytes = static_cast<char*>(copies_.allocate(text.size() + 1, 1));
      text = {bytes, text.copy(bytes, text.size())};
    }
    texts_.push_back(text);
    return count_++;
  }

  std::int32_t count() const { return count_; }
  // The string of each number, unless they are unwanted.
  const std::vector<std::string_view>& texts() const { return texts_; }

 private:
  static constexpr std::int32_t trial_strings = 1 << 16;

  struct Slot {
    std::uint64_t key = 0;
    std::int32_t number = -1;
  };

  template <class Word>
  static std::uint64_t word_at(const char* at) {
    Word word = 0;
    std::memcpy(&word, at, sizeof word);
    return word;
  }

  // A text of up to seven bytes is its own key, with its length in the top byte. A longer one has a hash with the top
  // bit set.
  static std::uint64_t key_of(std::string_view text) {
    const auto* at = text.data();
    const std::uint64_t size = text.size();
    if (size >= 8) return std::hash<std::string_view>{}(text) | std::uint64_t{1} << 63;
    if (size >= 4) {
      return size << 56 | word_at<std::uint32_t>(at) | word_at<std::uint32_t>(at + size - 4) << 8 * (size - 4);
    }
    if (size == 0) return 0;
    return size << 56 | word_at<std::uint8_t>(at) | word_at<std::uint8_t>(at + size / 2) << 8 |
           word_at<std::uint8_t>(at + size - 1) << 16;
  }

  std::size_t place_of(std::uint64_t key) const {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    key *= odd;
    return (key ^ key >> 32) * odd >> shift_;
  }

  std::int32_t add(std::string_view text, std::uint64_t key, std::size_t place) {
    const auto number = append(text);
    slots_[place] = {key, number};
    if (count_ == trial_strings && searches_ < trial_strings + trial_strings / 16) {
      slots_ = std::vector<Slot>();
    } else if (2 * texts_.size() > slots_.size()) {
      grow();
    }
    return number;
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    --shift_;
    for (const auto& slot : old) {
      if (slot.number < 0) continue;
      auto place = place_of(slot.key);
      while (slots_[place].number >= 0) place = (place + 1) & (slots_.size() - 1);
      slots_[place] = slot;
    }
  }

  Texts kept_;
  std::int32_t count_ = 0;
  std::int64_t searches_ = 0;
  int shift_ = 58;                                                                // leaves the bits of a place
  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << (64 - shift_));  // empty once searches end
  std::vector<std::string_view> texts_;
  std::pmr::monotonic_buffer_resource copies_;
};

}  // namespace shoal
