#pragma once

#include "core/base/dictionary.hpp"
#include "core/base/fail.hpp"

#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <string_view>
#include <vector>

namespace shoal {

// Numbers distinct strings in the order in which they come. It borrows their bytes.
class StringNumbering {
 public:
  // It remembers `keep(text)` of a string that is new.
  template <class Keep = std::identity>
  std::int32_t number_of(std::string_view text, const Keep& keep = {}) {
    const auto key = key_of(text);
    for (auto place = place_of(key);; place = (place + 1) & (slots_.size() - 1)) {
      const auto& slot = slots_[place];
      if (slot.number < 0) return add(keep(text), key, place);
      if (slot.key == key && (text.size() < sizeof key || texts_[slot.number] == text)) return slot.number;
    }
  }

  const std::vector<std::string_view>& texts() const { return texts_; }

  // The code of each number in the dictionary of texts().
  std::vector<std::int32_t> codes_in(const Dictionary& sorted) {
    std::vector<std::int32_t> codes(sorted.size());
    for (std::int32_t code = 0; code < sorted.size(); ++code) codes[number_of(sorted[code])] = code;
    return codes;
  }

 private:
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
    if (texts_.size() == std::numeric_limits<std::int32_t>::max()) {
      fail(Errc::invalid_argument, "a column has more than {} distinct strings", texts_.size());
    }
    const auto number = static_cast<std::int32_t>(texts_.size());
    texts_.push_back(text);
    slots_[place] = {key, number};
    if (2 * texts_.size() > slots_.size()) grow();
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

  int shift_ = 57;  // leaves the bits of a place
  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << (64 - shift_));
  std::vector<std::string_view> texts_;
};

}  // namespace shoal
