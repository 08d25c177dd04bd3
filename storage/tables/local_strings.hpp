#pragma once

#include "core/base/dictionary.hpp"

namespace shoal {

// What the codes mean that a task gives to the strings of one partition.
struct LocalStrings {
  Dictionary sorted{};
  // The place in `sorted` of each local code. It is empty if the local codes are those places.
  std::vector<std::int32_t> places{};
};

}  // namespace shoal
