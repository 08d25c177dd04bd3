#pragma once

#include <variant>
#include <vector>

namespace shoal::test {

// Those of a state machine's instructions that are a T.
template <class T, class Variant>
std::vector<T> all_of_kind(const std::vector<Variant>& instructions) {
  std::vector<T> found;
  for (const auto& instruction : instructions) {
    if (const auto* match = std::get_if<T>(&instruction)) found.push_back(*match);
  }
  return found;
}

}  // namespace shoal::test
