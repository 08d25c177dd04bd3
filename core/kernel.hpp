#pragma once

#include "core/draw.hpp"
#include "core/program.hpp"
#include "core/routine.hpp"
#include "core/words.hpp"

#include <variant>

namespace shoal {

// What the tasks of one array have in common. Each task runs it over pieces of its own.
using Kernel = std::variant<Program, Draw, Routine>;

// A view of a piece holds elements of `dtype`, or only counts positions.
struct ViewType {
  DType dtype;
  bool in_memory;
};

// The output's view, then those that the kernel reads. A routine has none.
std::vector<ViewType> view_types(const Kernel& kernel);

Words encode(const Kernel& kernel);
// Throws unless the words are a valid kernel.
Kernel decode_kernel(std::span<const std::int64_t> words);

}  // namespace shoal
