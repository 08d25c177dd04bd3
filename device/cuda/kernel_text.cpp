#include "device/cuda/kernel_text.hpp"

#include "core/ir/draw.hpp"

#include <fmt/ranges.h>

#include <ranges>
#include <set>

namespace shoal::cuda {
namespace {

constexpr std::string_view number_types =
#include "embedded/number_types.hpp.inc"
    ;
constexpr std::string_view complex_math =
#include "embedded/complex_math.hpp.inc"
    ;
constexpr std::string_view scalar_math =
#include "embedded/scalar_math.hpp.inc"
    ;
constexpr std::string_view kernel_prelude =
#include "embedded/kernel_prelude.cuh.inc"
    ;
constexpr std::string_view erfc_overload =
#include "embedded/erfc.cuh.inc"
    ;
constexpr std::array<std::string_view, 6> drawing_files{
#include "embedded/draw_prelude.cuh.inc"
    ,
#include "embedded/draw.hpp.inc"
    ,
#include "embedded/box_muller.hpp.inc"
    ,
#include "embedded/variates.hpp.inc"
    ,
#include "embedded/draw_pairs.cuh.inc"
    ,
#include "embedded/philox.cuh.inc"
};

bool is_complex_math(Op op, DType operands) {
  return op == Op::make_complex || (is_complex(operands) && op != Op::where);
}

std::string function_of(Op op, DType operands) {
  return fmt::format("{}{}", is_complex_math(op, operands) ? "complex_ops::" : "op_", info(op).name);
}

std::string op_function(Op op) {
  const auto& [name, arity, domain, result, expression] = info(op);
  return fmt::format("template <class T> {0} op_{1}({2} a{3}{4}) {{ return static_cast<{0}>({5}); }}\n",
                     result == OpResult::boolean ? "bool" : "T", name, op == Op::where ? "bool" : "T",
                     arity > 1 ? ", T b" : "", arity > 2 ? ", T c" : "", expression);
}

// Those files, one after the other and without the lines that make them headers.
std::string drawing_source() {
  std::string source;
  for (const auto file : drawing_files) {
    for (const auto part : std::views::split(file, '\n')) {
      const std::string_view line(part.begin(), part.end());
      if (!line.starts_with("#include") && line != "#pragma once") source.append(line).push_back('\n');
    }
  }
  return source + fmt::format("static_assert(sizeof(shoal::Draw) == {});\n", sizeof(Draw));
}

}  // namespace

std::string prelude_of(const Program& program, bool draws) {
  std::set<Op> ops;
  bool has_complex_math = false;
  for (const auto& instruction : program.instructions) {
    if (instruction.code != Opcode::apply && instruction.code != Opcode::fold) continue;
    if (is_complex_math(instruction.op, program.operand_dtype(instruction))) {
      has_complex_math = true;
    } else {
      ops.insert(instruction.op);
    }
  }
  auto source =
      fmt::format("{}{}{}{}", number_types, scalar_math, has_complex_math ? complex_math : "", kernel_prelude);
  for (const auto op : ops) source += op_function(op);
  if (ops.contains(Op::erfc)) source += erfc_overload;
  return draws ? source + drawing_source() : source;
}

std::string expression_of(const Program& program, const Instruction& instruction,
                          std::span<const std::string> operands) {
  if (instruction.code == Opcode::cast) return fmt::format("convert<{}>({})", cpp_name(instruction.dtype), operands[0]);
  return fmt::format("{}({})", function_of(instruction.op, program.operand_dtype(instruction)),
                     fmt::join(operands, ", "));
}

FoldText::FoldText(const Program& program, const Instruction& fold) {
  const auto dtype = program.operand_dtype(fold);
  type = cpp_name(dtype);
  identity = fmt::format("from_bits<{}>({}UL)", type, identity_bits(fold.op, dtype));
  combine = fmt::format("{}<{}>", function_of(fold.op, dtype), cpp_name(info(dtype).real));
  if (fold.code == Opcode::fold) return;
  combine = fmt::format("(first_extreme<{}, {}>)", fold.op == Op::maximum, type);
  type = fmt::format("Indexed<{}>", type);
  identity = fmt::format("({}{{{}, {}L}})", type, identity, INT64_MAX);
}

std::string FoldText::term(std::span<const std::string> operands) const {
  return operands.size() == 1 ? operands[0] : fmt::format("{}{{{}}}", type, fmt::join(operands, ", "));
}

}  // namespace shoal::cuda
