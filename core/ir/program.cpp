#include "core/ir/program.hpp"

#include "core/base/fail.hpp"

#include <algorithm>
#include <span>

namespace shoal {
namespace {

void require(bool holds, const char* what) {
  if (!holds) fail(Errc::invalid_argument, "invalid program: {}", what);
}

void validate_dtypes(const Program& program, const Instruction& instruction) {
  const auto dtype_of_operand = [&](std::size_t k) { return program.instructions[instruction.operands.at(k)].dtype; };
  const auto dtype = program.operand_dtype(instruction);
  if (instruction.code == Opcode::fold_index) {
    require((instruction.op == Op::minimum || instruction.op == Op::maximum) && is_built_in(dtype), "not an extreme");
    return require(dtype_of_operand(1) == DType::int64 && instruction.dtype == DType::int64, "an index is an int64");
  }
  const bool applies = instruction.code == Opcode::apply;
  for (std::size_t k = 0; k < instruction.operand_count(); ++k) {
    const bool is_condition = applies && instruction.op == Op::where && k == 0;
    require(dtype_of_operand(k) == (is_condition ? DType::boolean : dtype), "operands differ in dtype");
  }
  require(instruction.code != Opcode::fold || can_reduce(instruction.op, dtype), "not a reduction");
  require(!applies || computes_in(instruction.op, dtype), "an op is not defined for its operands");
  require(instruction.dtype == (applies ? result_dtype(instruction.op, dtype) : dtype),
          "an op has the wrong result dtype");
}

void validate_instruction(const Program& program, std::size_t index) {
  const auto& instruction = program.instructions[index];
  require(instruction.code <= Opcode::fold_index, "unknown instruction");
  require(static_cast<unsigned>(instruction.dtype) < dtype_count, "unknown dtype");
  require(static_cast<std::size_t>(instruction.op) < op_count(), "unknown op");
  require(instruction.code != Opcode::position || instruction.dtype == DType::int64, "a position is an int64");
  for (std::size_t i = 0; i < instruction.operand_count(); ++i) {
    require(instruction.operands[i] < index, "an operand is used before it is computed");
  }
  require(instruction.code != Opcode::cast || casts_directly(program.operand_dtype(instruction), instruction.dtype),
          "a cast must go through another dtype");
  if (instruction.code > Opcode::cast) validate_dtypes(program, instruction);
}

}  // namespace

std::size_t Instruction::operand_count() const {
  if (code == Opcode::apply) return info(op).arity;
  if (code == Opcode::choose || code == Opcode::fold_index) return 2;
  return code == Opcode::cast || code == Opcode::fold ? 1 : 0;
}

DType Program::operand_dtype(const Instruction& instruction) const {
  if (instruction.operand_count() == 0) return instruction.dtype;
  const bool has_condition = instruction.code == Opcode::apply && instruction.op == Op::where;
  return instructions[instruction.operands[has_condition ? 1 : 0]].dtype;
}

std::size_t Program::count(Opcode code) const { return std::ranges::count(instructions, code, &Instruction::code); }

bool Program::folds() const { return std::ranges::any_of(instructions, &Instruction::folds); }

bool Program::only_folds() const {
  const auto is_fold = [&](std::uint16_t index) { return instructions[index].folds(); };
  const auto reads_fold = [&](const Instruction& instruction) {
    return std::ranges::any_of(std::span(instruction.operands).first(instruction.operand_count()), is_fold);
  };
  return std::ranges::all_of(results, &Result::per_line) &&
         std::ranges::all_of(results, is_fold, &Result::instruction) && std::ranges::none_of(instructions, reads_fold);
}

std::vector<Level> levels_of(const Program& program) {
  std::vector<Level> levels;
  levels.reserve(program.instructions.size());
  for (const auto& instruction : program.instructions) {
    Level level{!instruction.reads_view() || instruction.reads_per_line};
    for (const auto operand : std::span(instruction.operands).first(instruction.operand_count())) {
      level = {level.per_line && levels[operand].per_line, std::max(level.passes, levels[operand].passes)};
    }
    levels.push_back(instruction.folds() ? Level{true, level.passes + 1} : level);
  }
  return levels;
}

int weight_of(Opcode code, Op op, DType operands) {
  if (code == Opcode::scalar || code == Opcode::choose) return 0;
  if (code == Opcode::fold_index) return 8;
  if (code != Opcode::apply) return 1;
  if (is_complex(operands)) {
    const auto of_reals = op == Op::abs || op == Op::sign ? 24 : weight_of(code, op, info(operands).real);
    return of_reals > 1 || op == Op::multiply || op == Op::square ? 6 * of_reals : 2;
  }
  const int words = item_bytes(operands) > 4 ? 2 : 1;
  if (op == Op::pow || op == Op::remainder || op == Op::floor_divide || op == Op::logaddexp) return 40 * words;
  if (op == Op::divide || op == Op::reciprocal || op == Op::sqrt || op == Op::exp) return 10 * words;
  const bool only_rounds = op == Op::round || op == Op::floor || op == Op::ceil || op == Op::trunc;
  const bool is_function = info(op).domain == Domain::reals && info(op).result == OpResult::same;
  return is_function && !only_rounds && op != Op::copysign ? 24 * words : 1;
}

int weight_of(const Program& program) {
  int weight = 0;
  for (const auto& each : program.instructions) weight += weight_of(each.code, each.op, program.operand_dtype(each));
  return weight;
}

void validate(const Program& program) {
  require(!program.results.empty(), "no results");
  require(program.instructions.size() <= max_instructions, "too many instructions");
  auto views = program.results.size();
  std::size_t scalars = 0;
  for (std::size_t i = 0; i < program.instructions.size(); ++i) {
    validate_instruction(program, i);
    const auto& instruction = program.instructions[i];
    if (instruction.reads_view()) ++views;
    if (instruction.code != Opcode::scalar) continue;
    require(scalars < program.scalars.size(), "too few scalars");
    require(instruction.dtype != DType::boolean || program.scalars[scalars] <= 1, "a bool is 0 or 1");
    ++scalars;
  }
  require(views <= max_views, "too many inputs and results");
  require(scalars == program.scalars.size(), "too many scalars");
  require(program.count(Opcode::choose) <= max_choices, "too many choices");
  for (const auto& result : program.results) {
    require(result.instruction < program.instructions.size(), "a result is never computed");
    require(!result.per_line || levels_of(program)[result.instruction].per_line, "a result varies along its line");
  }
}

}  // namespace shoal
