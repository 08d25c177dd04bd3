#pragma once

#include "core/ir/op.hpp"

#include <cstddef>

namespace shoal::cpu {

// Computes `count` consecutive elements. The output may be one of the operands, but overlaps none otherwise.
using Loop = void (*)(std::byte* out, const std::byte* a, const std::byte* b, const std::byte* c, std::int64_t count);

Loop op_loop(Op op, DType operands);
// The part of op_loop() for the ops that take or make complex numbers.
Loop complex_loop(Op op, DType operands);
Loop cast_loop(DType from, DType to);

}  // namespace shoal::cpu
