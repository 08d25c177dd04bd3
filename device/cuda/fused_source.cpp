#include "device/cuda/fused_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <set>

namespace shoal::cuda {
namespace {

constexpr std::string_view scalar_math =
#include "embedded/scalar_math.hpp.inc"
    ;
constexpr std::string_view tile_walk =
#include "embedded/tile_walk.cuh.inc"
    ;
constexpr std::string_view fused_kernel =
#include "embedded/fused_kernel.cuh.inc"
    ;

// Larger arguments make a launch slower.
constexpr std::size_t usual_argument_words = 4096 / sizeof(std::int64_t);
// Each takes 8 kB of shared memory, and a block has 48.
constexpr int max_transposed_views = 4;

std::string op_function(Op op) {
  const auto& [name, arity, domain, result, expression] = info(op);
  return fmt::format("template <class T> {0} op_{1}(T a, T b = T(), T c = T()) {{ return static_cast<{0}>({2}); }}\n",
                     result == OpResult::same ? "T" : "bool", name, expression);
}

std::string op_functions(const Program& program) {
  std::set<Op> ops{program.reduction.value_or(Op::add)};
  for (const auto& instruction : program.instructions) {
    if (instruction.code == Opcode::apply) ops.insert(instruction.op);
  }
  std::string source;
  for (const auto op : ops) source += op_function(op);
  return source;
}

// Defines evaluate() and the lists of reads. Instruction i computes v<i>.
std::string evaluate_function(const Program& program, const Layout& layout) {
  std::string reads;
  std::string mirror_reads;
  std::string parameters;
  std::string body;
  std::size_t view = 0;
  std::size_t scalar = 0;
  for (std::size_t i = 0; i < program.instructions.size(); ++i) {
    const auto& instruction = program.instructions[i];
    const auto type = cpp_name(instruction.dtype);
    if (instruction.reads_view()) {
      const auto* how = layout.is_transposed(++view) ? "transposed" : "direct";
      const auto read =
          fmt::format(" READ({}, {}, {})", view, type, instruction.code == Opcode::position ? "position" : how);
      const auto source = layout.mirror_sources[view];
      reads += read;
      mirror_reads += source == 0 ? read : fmt::format(" SHARE({}, {})", view, source);
      parameters += fmt::format(", {} v{}", type, i);
    } else if (instruction.code == Opcode::scalar) {
      body += fmt::format("  const auto v{} = from_bits<{}>(scalars[{}]);\n", i, type, scalar++);
    } else if (instruction.code == Opcode::cast) {
      body += fmt::format("  const auto v{} = convert<{}>(v{});\n", i, type, instruction.operands[0]);
    } else {
      body += fmt::format("  const auto v{} = op_{}(v{});\n", i, info(instruction.op).name,
                          fmt::join(std::span(instruction.operands).first(instruction.operand_count()), ", v"));
    }
  }
  return fmt::format(
      "#define SHOAL_READS(READ){}\n#define SHOAL_MIRROR_READS(READ, SHARE){}\n"
      "Result evaluate(const unsigned long* scalars{}) {{\n{}  return v{};\n}}\n",
      reads, mirror_reads, parameters, body, program.instructions.size() - 1);
}

// A short program waits for memory, and has registers to spare.
int tiles_in_flight(const Program& program, const Layout& layout) {
  return layout.views <= 3 && program.instructions.size() <= 8 && layout.transposed_views == 0 ? 2 : 1;
}

}  // namespace

bool Layout::can_mirror() const {
  const bool reduces_in_runs = !in_squares && (rows_reduced || columns_reduced || ranks[1] > 0);
  return transposed_views != 0 && 2 * std::popcount(transposed_views) <= max_transposed_views && !reduces_in_runs;
}

std::size_t Layout::piece_words() const {
  std::size_t words = 5 + views;
  for (const auto rank : ranks) words += 1 + rank * (1 + views);
  return words;
}

std::size_t Layout::piece_slots() const {
  return std::max<std::size_t>(mirrored() ? 2 : 1, (usual_argument_words - scalar_slots) / piece_words());
}

Layout layout_of(const Program& program, const Piece& piece, const Tiling& tiling) {
  auto transposed = tiling.transposed_views;
  while (std::popcount(transposed) > max_transposed_views) transposed &= transposed - 1;
  return {.views = piece.views.size(),
          .scalar_slots = std::max<std::size_t>(1, program.scalars.size()),
          .ranks = {tiling.outer_kept.axes.size(), tiling.outer_reduced.axes.size(), tiling.rows.axes.size(),
                    tiling.columns.axes.size()},
          .rows_reduced = tiling.rows.reduced,
          .columns_reduced = tiling.columns.reduced,
          .wide_indexes = product(piece.shape) >= std::int64_t{1} << 31,
          .tile_columns = tiling.tile_columns,
          .transposed_views = transposed,
          .in_squares = tiling.in_squares};
}

std::string fused_source(const Program& program, const Layout& layout) {
  const auto fold = program.reduction.value_or(Op::add);
  return fmt::format(
      R"({}
using namespace shoal::math;
using Index = unsigned {};
using Result = {};
constexpr int views = {}, scalar_slots = {}, piece_slots = {}, tile_columns = {};
constexpr int outer_kept_rank = {}, outer_reduced_rank = {}, row_rank = {}, column_rank = {};
constexpr bool reduces = {}, rows_reduced = {}, columns_reduced = {};
constexpr bool transposes = {}, mirrored = {}, in_squares = {};
constexpr int tiles_in_flight = {}, square_tiles = {};
constexpr unsigned long square_walk = {}UL, identity = {}UL;
template <class T> T from_bits(unsigned long bits) {{ T value; memcpy(&value, &bits, sizeof value); return value; }}
{}Result combine(Result a, Result b) {{ return op_{}(a, b); }}
{}{}{}
static_assert(sizeof(Piece) == {} * sizeof(long));
)",
      scalar_math, layout.wide_indexes ? "long" : "int", cpp_name(program.dtype()), layout.views, layout.scalar_slots,
      layout.piece_slots(), layout.tile_columns, layout.ranks[0], layout.ranks[1], layout.ranks[2], layout.ranks[3],
      program.reduction.has_value(), layout.rows_reduced, layout.columns_reduced, layout.transposed_views != 0,
      layout.mirrored(), layout.in_squares, tiles_in_flight(program, layout), square_tiles, square_walk,
      identity_bits(fold, program.dtype()), op_functions(program), info(fold).name, evaluate_function(program, layout),
      tile_walk, fused_kernel, layout.piece_words());
}

void append_piece(Words& arguments, const Piece& piece, const Tiling& tiling, std::span<const ViewType> types) {
  arguments.insert(arguments.end(), {tiling.kept_tiles(), tiling.reduced_tiles(), piece.segments,
                                     ceil_div(tiling.reduced_tiles(), piece.segments), piece.kept_size()});
  for (std::size_t i = 0; i < types.size(); ++i) {
    const auto& view = piece.views[i];
    arguments.push_back(types[i].in_memory
                            ? reinterpret_cast<std::int64_t>(view.data + view.offset * item_bytes(types[i].dtype))
                            : view.offset);
  }
  for (const auto* group : {&tiling.outer_kept, &tiling.outer_reduced, &tiling.rows, &tiling.columns}) {
    arguments.push_back(group->size);
    for (const auto& axis : group->axes) {
      arguments.push_back(axis.length);
      arguments.insert(arguments.end(), axis.strides.begin(), axis.strides.begin() + std::ssize(types));
    }
  }
}

}  // namespace shoal::cuda
