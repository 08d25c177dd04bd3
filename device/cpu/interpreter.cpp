#include "device/cpu/interpreter.hpp"

#include "core/host_memory.hpp"
#include "device/cpu/loops.hpp"
#include "device/cpu/tile_access.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace shoal::cpu {
namespace {

// Their accumulators take 16 kB each.
constexpr std::int64_t squares_together = 8;

// Each row of a transposed tile is on a page of its own, so a CPU wants longer rows than a GPU. A reduction's tiles
// are not free to differ.
Tiling cpu_tiling(const Piece& piece) {
  constexpr std::int64_t side = 128;
  auto tiling = tile(piece);
  if (piece.reduced_axes == 0 && tiling.transposed_views != 0 && product(piece.shape) >= 4 * side * side) {
    tiling.tile_size = side * side;
    tiling.tile_columns = side;
  }
  return tiling;
}

void fill(std::byte* to, std::uint64_t bits, std::int64_t item_bytes, std::int64_t count) {
  std::memcpy(to, &bits, static_cast<std::size_t>(item_bytes));
  for (auto filled = item_bytes; filled < count * item_bytes; filled *= 2) {
    std::memcpy(to + filled, to, static_cast<std::size_t>(std::min(filled, count * item_bytes - filled)));
  }
}

// The register of each instruction. A register is reused after its last reader, but a scalar's is filled only once.
std::vector<std::int64_t> assign_registers(const Program& program) {
  const auto& instructions = program.instructions;
  std::vector<std::size_t> last_use(instructions.size(), instructions.size());
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    for (std::size_t k = 0; k < instructions[i].operand_count(); ++k) {
      const auto operand = instructions[i].operands[k];
      if (instructions[operand].code != Opcode::scalar) last_use[operand] = i;
    }
  }
  std::vector<std::int64_t> registers;
  std::vector<std::size_t> busy_until;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    auto free = std::ranges::find_if(busy_until, [i](auto until) { return until < i; });
    if (free == busy_until.end() || instructions[i].code == Opcode::scalar) free = busy_until.emplace(busy_until.end());
    *free = last_use[i];
    registers.push_back(free - busy_until.begin());
  }
  return registers;
}

class Interpreter {
 public:
  Interpreter(const Program& program, std::int64_t tile_size)
      : program_(program), item_bytes_(item_bytes(program.dtype())) {
    const auto register_bytes = tile_size * 8;
    const auto registers = assign_registers(program);
    const auto count = std::ranges::max(registers) + 1;
    memory_ = allocate_host((count + (program.reduction ? 2 * squares_together : 0)) * register_bytes);
    accumulators_ = memory_.get() + count * register_bytes;
    if (program.reduction) combine_ = op_loop(*program.reduction, program.dtype());
    auto scalar = program.scalars.begin();
    for (const auto& instruction : program.instructions) {
      auto* own = memory_.get() + registers[steps_.size()] * register_bytes;
      auto& step = steps_.emplace_back(Step{instruction, item_bytes(instruction.dtype), own, own});
      if (instruction.code == Opcode::scalar) fill(own, *scalar++, step.item_bytes, tile_size);
      if (instruction.operand_count() == 0) continue;
      const auto operands = program.instructions[instruction.operands[0]].dtype;
      step.loop =
          instruction.code == Opcode::cast ? cast_loop(operands, instruction.dtype) : op_loop(instruction.op, operands);
    }
  }

  void run(const Piece& piece, const Tiling& tiling) {
    const TileAccess access(piece, tiling);
    if (tiling.in_squares) return reduce_squares(tiling, access);
    for (std::int64_t kept = 0; kept < tiling.kept_tiles(); ++kept) {
      if (program_.reduction) {
        for (std::int64_t segment = 0; segment < piece.segments; ++segment) {
          reduce_run(piece, tiling, access, kept, segment);
        }
        continue;
      }
      const auto tile = locate(tiling, kept, 0);
      auto* output = access.in_place(tile, 0, item_bytes_);
      const auto* values = evaluate(access, tile, output);
      if (values != output) access.store(tile, 0, item_bytes_, values, tile.width);
    }
  }

 private:
  struct Step {
    Instruction instruction;
    std::int64_t item_bytes;
    std::byte* own_register;
    const std::byte* values;  // of the current tile
    Loop loop = nullptr;
  };

  static Tile locate(const Tiling& tiling, std::int64_t kept, std::int64_t reduced) {
    const auto take = [&](const AxisGroup& group, std::int64_t count) {
      auto& index = group.reduced ? reduced : kept;
      return std::exchange(index, index / count) % count;
    };
    Tile tile;
    tile.column = take(tiling.columns, tiling.column_tiles()) * tiling.tile_columns;
    tile.row = take(tiling.rows, tiling.row_tiles()) * tiling.tile_rows();
    tile.outer_kept = kept;
    tile.outer_reduced = reduced;
    tile.height = std::min(tiling.tile_rows(), tiling.rows.size - tile.row);
    tile.width = std::min(tiling.tile_columns, tiling.columns.size - tile.column);
    return tile;
  }

  // Returns the program's values, which are at `output` if that is given and the last step computes.
  const std::byte* evaluate(const TileAccess& access, const Tile& tile, std::byte* output) {
    std::size_t view = 0;
    for (auto& step : steps_) {
      const auto& [code, dtype, op, operands] = step.instruction;
      if (code == Opcode::load) {
        step.values = access.in_place(tile, ++view, step.item_bytes);
        if (step.values != nullptr) continue;
        access.load(tile, view, step.item_bytes, step.own_register);
        step.values = step.own_register;
      } else if (code == Opcode::position) {
        access.load_positions(tile, ++view, step.own_register);
      } else if (step.loop != nullptr) {
        auto* to = &step == &steps_.back() && output != nullptr ? output : step.own_register;
        const auto operand = [&](std::size_t k) {
          return k < step.instruction.operand_count() ? steps_[operands[k]].values : nullptr;
        };
        step.loop(to, operand(0), operand(1), operand(2), tile.height * tile.width);
        step.values = to;
      }
    }
    return steps_.back().values;
  }

  void reset_accumulators(std::int64_t count) {
    fill(accumulators_, identity_bits(*program_.reduction, program_.dtype()), item_bytes_, count);
  }

  // Folds `height` rows of `width` values into the first accumulators of as many rows, which are `pitch` apart.
  void fold(std::byte* to, std::int64_t pitch, const std::byte* values, std::int64_t values_pitch, std::int64_t height,
            std::int64_t width) const {
    if (width == pitch) return combine_(to, to, values, nullptr, height * width);
    for (std::int64_t y = 0; y < height; ++y) {
      auto* row = to + y * pitch * item_bytes_;
      combine_(row, row, values + y * values_pitch * item_bytes_, nullptr, width);
    }
  }

  void fold_tile(std::byte* to, const Tiling& tiling, const TileAccess& access, const Tile& tile) {
    fold(to, tiling.tile_columns, evaluate(access, tile, nullptr), tile.width, tile.height, tile.width);
  }

  // Folds a tile of accumulators by halves along the reduced axes, and stores what is left.
  void finish(std::byte* own, const Tiling& tiling, const TileAccess& access, Tile result, std::int64_t shift) const {
    const auto pitch = tiling.tile_columns;
    if (tiling.rows.reduced) {
      for (auto half = tiling.tile_rows() / 2; half > 0; half /= 2) {
        fold(own, pitch, own + half * pitch * item_bytes_, pitch, half, pitch);
      }
      result.height = 1;
    }
    if (tiling.columns.reduced) {
      for (auto half = pitch / 2; half > 0; half /= 2) {
        fold(own, pitch, own + half * item_bytes_, pitch, result.height, half);
      }
      result.width = 1;
    }
    access.store(result, shift, item_bytes_, own, pitch);
  }

  void reduce_run(const Piece& piece, const Tiling& tiling, const TileAccess& access, std::int64_t kept,
                  std::int64_t segment) {
    reset_accumulators(tiling.tile_size);
    const auto per_segment = ceil_div(tiling.reduced_tiles(), piece.segments);
    const auto end = std::min(tiling.reduced_tiles(), (segment + 1) * per_segment);
    for (auto reduced = segment * per_segment; reduced < end; ++reduced) {
      fold_tile(accumulators_, tiling, access, locate(tiling, kept, reduced));
    }
    finish(accumulators_, tiling, access, locate(tiling, kept, 0), segment * piece.kept_size());
  }

  // Neighbouring squares take each step together, so that memory is read in long rows.
  void reduce_squares(const Tiling& tiling, const TileAccess& access) {
    const auto down = ceil_div(tiling.row_tiles(), square_tiles);
    const auto across = ceil_div(tiling.column_tiles(), square_tiles);
    const auto set = [&](std::int64_t square, bool lower) {
      return accumulators_ + (2 * square + (lower ? 1 : 0)) * tiling.tile_size * item_bytes_;
    };
    for (std::int64_t i = 0; i < down; ++i) {
      for (std::int64_t first = 0; first < across; first += squares_together) {
        const auto count = std::min(squares_together, across - first);
        reset_accumulators(2 * count * tiling.tile_size);
        for (std::int64_t step = 0; step < square_tiles * square_tiles; ++step) {
          const auto digit = static_cast<std::int64_t>((square_walk >> (4 * step)) & 15U);
          const auto y = digit / square_tiles;
          const auto x = digit % square_tiles;
          for (std::int64_t n = 0; n < count; ++n) {
            const auto row = i + y * down;
            const auto column = first + n + x * across;
            if (row >= tiling.row_tiles() || column >= tiling.column_tiles()) break;
            fold_tile(set(n, y > x), tiling, access, locate(tiling, 0, row * tiling.column_tiles() + column));
          }
        }
        for (std::int64_t n = 0; n < count; ++n) {
          combine_(set(n, false), set(n, false), set(n, true), nullptr, tiling.tile_size);
          finish(set(n, false), tiling, access, {}, i * across + first + n);
        }
      }
    }
  }

  const Program& program_;
  std::int64_t item_bytes_;
  HostMemory memory_;
  Loop combine_ = nullptr;
  std::byte* accumulators_;
  std::vector<Step> steps_;
};

}  // namespace

void interpret(const Program& program, std::span<const Piece> pieces) {
  std::optional<Interpreter> interpreter;
  std::int64_t capacity = 0;
  for (const auto& piece : pieces) {
    const auto tiling = cpu_tiling(piece);
    if (tiling.tile_size > capacity) interpreter.emplace(program, capacity = tiling.tile_size);
    interpreter->run(piece, tiling);
  }
}

}  // namespace shoal::cpu
