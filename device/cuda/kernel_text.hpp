// The CUDA source that both kinds of kernel share. NVRTC has no headers, so none of it includes any.
#pragma once

#include "core/ir/program.hpp"

#include <span>
#include <string>

namespace shoal::cuda {

// The maths, the program's ops, and if need be all that random draws take.
std::string prelude_of(const Program& program, bool draws);

// A cast or an op, of operands with these names.
std::string expression_of(const Program& program, const Instruction& instruction,
                          std::span<const std::string> operands);

// How a fold accumulates.
struct FoldText {
  FoldText(const Program& program, const Instruction& fold);

  std::string term(std::span<const std::string> operands) const;

  std::string type;
  std::string identity;
  std::string combine;  // a function of two
};

}  // namespace shoal::cuda
