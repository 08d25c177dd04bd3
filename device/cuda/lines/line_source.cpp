// The body of a kernel of lines is written out element by element. What several elements share, such as a stencil's
// loads or a value that does not vary along an axis, comes out as the same text, and so is computed once.
#include "device/cuda/lines/line_source.hpp"

#include "device/cuda/kernel_text.hpp"
#include "device/cuda/lines/patches.hpp"
#include "device/cuda/lines/view_code.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace shoal::cuda {
namespace {

using fmt::format;

constexpr std::string_view line_parts =
#include "embedded/line_parts.cuh.inc"
    ;
constexpr std::string_view drawn_run =
#include "embedded/drawn_run.cuh.inc"
    ;

class BodyWriter {
 public:
  BodyWriter(const Program& program, const LineLayout& layout)
      : program_(program), layout_(layout), levels_(levels_of(program)), views_(code_, program, layout) {
    std::size_t scalars = 0;
    std::size_t choices = 0;
    for (auto views = program.results.size(); const auto& instruction : program.instructions) {
      auto& count = instruction.reads_view() ? views : instruction.code == Opcode::scalar ? scalars : choices;
      numbers_.push_back(instruction.operand_count() == 0 || instruction.code == Opcode::choose ? count++ : 0);
    }
    for (int row = 0; row < layout.rows; ++row) {
      for (int along = 0; along < layout.steps * layout.adjacent; ++along) {
        for (int column = 0; column < layout.columns; ++column) elements_.push_back({row, column, along});
      }
    }
  }

  std::string write() && {
    if (!layout_.has_lines) {
      visit_elements({}, results_where([](const Result&) { return true; }));
      return code_.text();
    }
    code_.write(
        "alignas(16) __shared__ Indexed<long> room[lanes * lane_distance > 32 && lanes > 1 ? columns * threads : 1];");
    if (layout_.is_held) code_.write(format("const Offset at = first + lane * {};", layout_.adjacent));
    for (int pass = 0, passes = passes_of(program_); pass < passes; ++pass) write_pass(pass);
    for (const auto view : results_where([](const Result& result) { return result.per_line; })) {
      for (int column = 0; column < layout_.columns; ++column)
        views_.write(view, {.column = column},
                     std::array{value_of(program_.results[view].instruction, {.column = column})});
    }
    return code_.text();
  }

 private:
  using Indexes = std::vector<std::size_t>;

  Indexes results_where(const auto& holds) const {
    Indexes views;
    for (std::size_t view = 0; view < program_.results.size(); ++view) {
      if (holds(program_.results[view])) views.push_back(view);
    }
    return views;
  }

  std::span<const std::uint16_t> operands_of(std::size_t index) const {
    const auto& instruction = program_.instructions[index];
    return std::span(instruction.operands).first(instruction.operand_count());
  }

  // Integers and indexes come out the same in any order, so they need one accumulator only.
  bool is_ordered(std::size_t fold) const {
    return program_.instructions[fold].code == Opcode::fold && is_inexact(program_.instructions[fold].dtype);
  }
  int accumulators_of(std::size_t fold) const { return is_ordered(fold) ? layout_.adjacent : 1; }

  void write_pass(int pass) {
    Indexes folds;
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      if (!program_.instructions[i].folds() || levels_[i].passes != pass + 1) continue;
      folds.push_back(i);
      const FoldText fold(program_, program_.instructions[i]);
      code_.write(format("{} a{}[columns][{}]{{{}}};", fold.type, i, accumulators_of(i),
                         fmt::join(std::vector(layout_.columns * accumulators_of(i), fold.identity), ", ")));
    }
    const auto stored = results_where(
        [&](const Result& result) { return !result.per_line && levels_[result.instruction].passes == pass; });
    if (!layout_.is_held) {
      for (int column = 0; column < layout_.columns; ++column)
        evaluate(needed_by(folds, stored), {.column = column}, [&](std::size_t i) { return levels_[i].per_line; });
      code_.write("#pragma unroll 1");
      code_.open_block(format("for (Offset at = first + lane * {}; at < end; at += {})", layout_.adjacent,
                              layout_.steps * layout_.adjacent * layout_.lanes));
    }
    visit_elements(folds, stored);
    if (!layout_.is_held) code_.close_block();
    for (const auto fold : folds) finish(fold);
  }

  // The instructions that must be computed, up to the results of earlier folds.
  std::vector<bool> needed_by(const Indexes& folds, const Indexes& views) const {
    std::vector<bool> needed(levels_.size());
    for (const auto view : views) needed[program_.results[view].instruction] = true;
    for (auto i = needed.size(); i-- > 0;) {
      if (program_.instructions[i].folds() ? std::ranges::count(folds, i) == 0 : !needed[i]) continue;
      for (const auto operand : operands_of(i)) needed[operand] = true;
    }
    return needed;
  }

  std::vector<std::string> names_of(std::span<const std::uint16_t> operands,
                                    const std::vector<std::string>& names) const {
    std::vector<std::string> picked;
    for (const auto operand : operands) picked.push_back(names[operand]);
    return picked;
  }

  std::vector<std::string> evaluate(const std::vector<bool>& needed, Element element, const auto& is_due) {
    std::vector<std::string> names(needed.size());
    for (std::size_t i = 0; i < needed.size(); ++i) {
      if (needed[i] && is_due(i)) names[i] = compute(i, element, names_of(operands_of(i), names));
    }
    return names;
  }

  std::string compute(std::size_t index, Element element, const std::vector<std::string>& operands) {
    const auto& instruction = program_.instructions[index];
    const auto type = cpp_name(instruction.dtype);
    const auto number = numbers_[index];
    if (instruction.reads_view()) return views_.read(number, element);
    if (instruction.folds()) return format("outcome(f{}[{}])", index, element.column);
    if (instruction.code == Opcode::scalar)
      return code_.name(type, format("from_bits<{}>(arguments.words[{}])", type, number));
    if (instruction.code != Opcode::choose) return code_.name(type, expression_of(program_, instruction, operands));
    return code_.name(type, format("(piece[1] >> {} & 1) != 0 ? {} : {}", number, operands[0], operands[1]));
  }

  std::string value_of(std::size_t instruction, Element element) {
    const auto is_it = [&](const Result& result) { return result.instruction == instruction; };
    return evaluate(needed_by({}, results_where(is_it)), element, [](std::size_t) { return true; })[instruction];
  }

  // Every load comes before the arithmetic, whose branches would keep it waiting, and every store comes last.
  void visit_elements(const Indexes& folds, const Indexes& stored) {
    const auto needed = needed_by(folds, stored);
    const auto is_load = [&](std::size_t i) { return program_.instructions[i].code == Opcode::load; };
    for (const auto element : elements_) evaluate(needed, element, is_load);
    std::vector<std::vector<std::string>> values;
    for (const auto element : elements_) {
      const auto& names = values.emplace_back(evaluate(needed, element, [](std::size_t) { return true; }));
      for (const auto i : folds) {
        const FoldText fold(program_, program_.instructions[i]);
        code_.write(format("if ({0}) {1} = {2}({1}, {3});", views_.is_within(element),
                           format("a{}[{}][{}]", i, element.column, element.along % accumulators_of(i)), fold.combine,
                           fold.term(names_of(operands_of(i), names))));
      }
    }
    const auto apart = layout_.lanes_are_neighbours ? layout_.columns : 1;
    for (const auto view : stored) {
      for (std::size_t at = 0; at < elements_.size(); ++at) {
        const auto element = elements_[at];
        if ((layout_.lanes_are_neighbours ? element.along : element.column) % layout_.vector != 0) continue;
        std::vector<std::string> run(layout_.vector);
        for (int i = 0; i < layout_.vector; ++i) run[i] = values[at + i * apart][program_.results[view].instruction];
        views_.write(view, element, run);
      }
    }
  }

  void finish(std::size_t index) {
    const auto& instruction = program_.instructions[index];
    const FoldText fold(program_, instruction);
    std::vector<std::string> of_columns(layout_.columns);
    for (int column = 0; column < layout_.columns; ++column)
      of_columns[column] = format("fold_pairs<{}, {}>(a{}[{}])", fold.combine, accumulators_of(index), index, column);
    // The minimum of two zeros is the second.
    const bool commutes = !is_ordered(index) || instruction.op == Op::add || instruction.op == Op::multiply;
    code_.write(format("{} f{}[]{{{}}};", fold.type, index, fmt::join(of_columns, ", ")));
    code_.write(format("fold_lanes<{}, {}>(f{}, room);", fold.combine, commutes, index));
  }

  const Program& program_;
  const LineLayout& layout_;
  std::vector<Level> levels_;
  std::vector<std::size_t> numbers_;  // of each instruction's view, scalar or choice
  std::vector<Element> elements_;
  CodeWriter code_;
  ViewCode views_;
};

}  // namespace

std::string line_source(const Program& program, const LineLayout& layout) {
  const bool draws = std::ranges::any_of(layout.views, [](const ViewLayout& view) { return view.drawn.has_value(); });
  return format(R"({0}
using Offset = {1};
using Index = unsigned {1};
constexpr int columns = {2}, lanes = {3}, lane_distance = {4}, argument_words = {5};
{6}{7}
extern "C" __global__ void __launch_bounds__(threads) fused(const __grid_constant__ Arguments arguments) {{
  await_earlier_kernels();
{8}}}
)",
                prelude_of(program, draws), layout.wide_indexes ? "long" : "int", layout.columns, layout.lanes,
                layout.lanes_are_neighbours ? 1 : block_threads / layout.lanes, layout.argument_words(), line_parts,
                draws ? drawn_run : "", BodyWriter(program, layout).write());
}

}  // namespace shoal::cuda
