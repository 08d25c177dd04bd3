#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shoal {

// Distinct strings, sorted by their bytes, which for UTF-8 is by code points. A string's code is its position, so codes
// compare as their strings do.
class Dictionary {
 public:
  Dictionary() = default;
  // Of strings in any order, with any repeats. Throws past 2^31 - 1 distinct ones.
  static Dictionary of(std::vector<std::string_view> texts);
  static Dictionary merged(std::span<const Dictionary* const> parts);

  std::int32_t size() const { return static_cast<std::int32_t>(offsets_.size() - 1); }
  std::string_view operator[](std::int32_t code) const {
    return std::string_view(bytes_).substr(offsets_[code], offsets_[code + 1] - offsets_[code]);
  }
  // How many of its strings come before this one.
  std::int32_t rank_of(std::string_view text) const;
  std::optional<std::int32_t> find(std::string_view text) const;
  // The code that each of its strings has in a dictionary that has them all.
  std::vector<std::int32_t> codes_in(const Dictionary& larger) const;

  // As Arrow lays out large strings.
  const std::string& bytes() const { return bytes_; }
  const std::vector<std::int64_t>& offsets() const { return offsets_; }

  bool operator==(const Dictionary&) const = default;

 private:
  std::string bytes_;
  std::vector<std::int64_t> offsets_{0};
};

}  // namespace shoal
