#include "device/cuda/tiles/tile_source.hpp"

#include "device/cuda/kernel_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace shoal::cuda {
namespace {

constexpr std::string_view walk_text =
#include "embedded/tile_walk.cuh.inc"
    ;
constexpr std::string_view drawn_view =
#include "embedded/drawn_view.cuh.inc"
    ;
constexpr std::string_view tile_values =
#include "embedded/tile_values.cuh.inc"
    ;
constexpr std::string_view map_block =
#include "embedded/map_block.cuh.inc"
    ;
constexpr std::string_view square_block =
#include "embedded/square_block.cuh.inc"
    ;
constexpr std::string_view tile_kernel =
#include "embedded/tile_kernel.cuh.inc"
    ;

std::string source_of_view(const Instruction& instruction, const TileLayout& layout, std::size_t view) {
  if (instruction.code == Opcode::position) return "Counted";
  if (!layout.is_drawn(view)) return ((layout.repeated_views >> view) & 1U) != 0 ? "Repeated" : "Stored";
  return fmt::format("Drawn<{}, {}>", static_cast<int>(layout.distributions[view]),
                     layout.scalar_words - std::popcount(layout.drawn_views >> view) * draw_words);
}

// A thread evaluates so many of its elements side by side, and they share the coefficients of library functions. More
// of a long program would cost too many registers, and too long to compile.
int elements_together(const Program& program) {
  const auto weight = weight_of(program);
  return weight <= 320 ? 4 : weight <= 640 ? 2 : 1;
}

// Instruction i computes the array v<i>. For a fold that is what it takes in.
std::string element_of(const Program& program, const Instruction& instruction, int element) {
  std::vector<std::string> operands;
  for (const auto operand : std::span(instruction.operands).first(instruction.operand_count()))
    operands.push_back(fmt::format("v{}[{}]", operand, element));
  return instruction.folds() ? FoldText(program, instruction).term(operands)
                             : expression_of(program, instruction, operands);
}

// Defines Result and the list of its members.
std::string result_type(const Program& program) {
  std::string list;
  for (std::size_t view = 0; view < program.results.size(); ++view) {
    const auto& instruction = program.instructions[program.results[view].instruction];
    list += fmt::format(" RESULT({}, {}", view, cpp_name(instruction.dtype));
    if (instruction.folds()) {
      const FoldText fold(program, instruction);
      list += fmt::format(", {}, {}, {})", fold.type, fold.identity, fold.combine);
    } else {
      list += fmt::format(", {}, , )", cpp_name(instruction.dtype));
    }
  }
  return fmt::format(
      "#define SHOAL_RESULTS(RESULT){}\n#define SHOAL_FIELD(view, T, Kept, ...) Kept of##view;\n"
      "struct Result {{ SHOAL_RESULTS(SHOAL_FIELD) }};\n",
      list);
}

// Defines evaluate() and the lists of reads.
std::string evaluate_function(const Program& program, const TileLayout& layout) {
  const int together = elements_together(program);
  std::string reads;
  std::string mirror_reads;
  std::string parameters;
  std::string body;
  auto view = program.results.size();
  std::size_t scalar = 0;
  for (std::size_t i = 0; i < program.instructions.size(); ++i) {
    const auto& instruction = program.instructions[i];
    const auto type =
        instruction.folds() ? FoldText(program, instruction).type : std::string(cpp_name(instruction.dtype));
    if (instruction.reads_view()) {
      const auto read = fmt::format(" READ({}, {}, {}, {})", view, type, layout.is_transposed(view),
                                    source_of_view(instruction, layout, view));
      const auto source = layout.mirror_sources[view];
      reads += read;
      mirror_reads += source == 0 ? read : fmt::format(" SHARE({}, {})", view, source);
      parameters += fmt::format(", const {}* v{}", type, i);
      ++view;
      continue;
    }
    const bool is_scalar = instruction.code == Opcode::scalar;
    std::vector elements(together, is_scalar ? fmt::format("from_bits<{}>(scalars[{}])", type, scalar++) : "");
    for (int n = 0; !is_scalar && n < together; ++n) elements[n] = element_of(program, instruction, n);
    body += fmt::format("  const {} v{}[]{{{}}};\n", type, i, fmt::join(elements, ", "));
  }
  for (int n = 0; n < together; ++n) {
    for (std::size_t result = 0; result < program.results.size(); ++result)
      body += fmt::format("  results[{0}].of{1} = v{2}[{0}];\n", n, result, program.results[result].instruction);
  }
  return fmt::format(
      "#define SHOAL_READS(READ){}\n#define SHOAL_MIRROR_READS(READ, SHARE){}\nconstexpr int elements_together = {};\n"
      "__forceinline__ void evaluate(Result* results, const long* scalars{}) {{\n{}}}\n",
      reads, mirror_reads, together, parameters, body);
}

}  // namespace

std::string tile_source(const Program& program, const TileLayout& layout) {
  // Left to itself, the compiler gives this kernel so many registers that too few reads are in flight.
  const bool needs_bound =
      layout.mirrored() && layout.in_squares && layout.drawn_views == 0 && layout.views <= 3 && weight_of(program) <= 8;
  return fmt::format(
      R"({}
using Index = unsigned {};
constexpr int views = {}, scalar_words = {}, argument_words = {}, outer_rank = {};
constexpr bool transposes = {}, mirrored = {}, in_squares = {};
constexpr int tiles_in_flight = {}, min_blocks = {}, tile_side = {}, square_tiles = {};
constexpr unsigned long square_walk = {}UL;
{}{}{}{}{}{}{}
static_assert(sizeof(Walk) == {} * sizeof(long));
)",
      prelude_of(program, layout.drawn_views != 0), layout.wide_indexes ? "long" : "int", layout.views,
      layout.scalar_words, layout.argument_words(), layout.outer_rank, layout.transposed_views != 0, layout.mirrored(),
      layout.in_squares, layout.tiles_in_flight, needs_bound ? 4 : 0, tile_side, square_tiles, square_walk,
      result_type(program), evaluate_function(program, layout), walk_text, layout.drawn_views != 0 ? drawn_view : "",
      tile_values, layout.in_squares ? square_block : map_block, tile_kernel, layout.walk_words());
}

}  // namespace shoal::cuda
