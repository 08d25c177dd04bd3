#include "device/cpu/evaluator.hpp"

#include "device/cpu/moves.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace shoal::cpu {
namespace {

using Kind = Step::Kind;

constexpr std::int64_t rows_ahead = 8;

// The part of a tile that has one element for each of its lines, if the step needs no more.
Tile tile_for(const Step& step, Tile tile, const Evaluator::Mode& mode) {
  if (step.level.per_line) (mode.lines_are_rows ? tile.width : tile.height) = 1;
  return tile;
}

}  // namespace

void Evaluator::start_piece(std::int64_t tile_size) {
  for (auto& state : states_) state.loaded.reset();
  if (tile_size <= capacity_) return;
  capacity_ = tile_size;
  const auto widest = std::max<std::int64_t>(std::ranges::max(steps_.all, {}, &Step::item_bytes).item_bytes, 8);
  // One more line of the cache keeps the registers from competing for the same few.
  const auto register_bytes = (ceil_div(tile_size * widest, cache_line_bytes) + 1) * cache_line_bytes;
  memory_ = allocate_host(static_cast<std::int64_t>(steps_.register_count) * register_bytes);
  states_.clear();
  for (const auto& step : steps_.all) {
    auto* own = memory_.get() + step.own_register * register_bytes;
    states_.push_back({own, {own}});
    if (step.kind == Kind::scalar) fill(own, scalars_[step.index], step.item_bytes, tile_size);
  }
}

void Evaluator::evaluate(const TileAccess& access, const Tile& tile, const Mode& mode) {
  prepare(access, tile, mode);
  auto part = tile;
  if (tile.by_rows) part.height = 1;
  for (std::int64_t y = 0; y < tile.height; y += part.height) {
    part.row = tile.row + y;
    for (std::size_t i = 0; tile.by_rows && y + rows_ahead < tile.height && i < states_.size(); ++i) {
      if (states_[i].in_place) prefetch(states_[i].values.row(y + rows_ahead), part.width * steps_.all[i].item_bytes);
    }
    compute(access, part, y, mode);
  }
}

void Evaluator::prepare(const TileAccess& access, const Tile& tile, const Mode& mode) {
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const auto& step = steps_.all[i];
    auto& state = states_[i];
    if (step.kind == Kind::load || step.kind == Kind::position) {
      load(access, tile_for(step, tile, mode), step, state);
    } else if (step.kind == Kind::loop) {
      state.values = {state.own_register};
    } else if (step.kind == Kind::store) {
      state.values = step.level.per_line ? Rows() : access.in_place(tile, step.index, step.item_bytes);
      // A result is computed straight into its chunk, where later steps read it too.
      const auto source = step.operands[0];
      if (state.values.data != nullptr && !mode.streams && steps_.all[source].kind == Kind::loop)
        states_[source].values = state.values;
    }
  }
}

void Evaluator::load(const TileAccess& access, const Tile& tile, const Step& step, State& state) {
  const Rows packed{state.own_register, tile.width * step.item_bytes};
  state.values = step.kind == Kind::load ? access.in_place(tile, step.index, step.item_bytes) : Rows();
  state.in_place = state.values.data != nullptr;
  if (state.in_place) {
    for (std::int64_t y = 0; tile.by_rows && y < rows_ahead && tile.height > rows_ahead; ++y)
      prefetch(state.values.row(y), packed.pitch);
    return;
  }
  state.values = packed;
  // A broadcast is the same in many tiles.
  const auto contents = access.contents(tile, step.index);
  if (std::exchange(state.loaded, contents) == contents) return;
  step.kind == Kind::load ? access.load(tile, step.index, step.item_bytes, packed.data)
                          : access.load_positions(tile, step.index, packed.data);
}

void Evaluator::compute(const TileAccess& access, const Tile& part, std::int64_t y, const Mode& mode) {
  const auto lines = mode.lines_are_rows ? part.height : part.width;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const auto& step = steps_.all[i];
    if (step.operands.empty() || (!mode.ends_lines && step.level.passes > (step.kind == Kind::fold ? 1 : 0))) continue;
    const auto operand = [&](std::size_t k) {
      return states_[step.operands[std::min(k, step.operands.size() - 1)]].values.row(y);
    };
    const auto count = step.level.per_line ? lines : part.height * part.width;
    auto* to = states_[i].values.row(y);
    if (step.kind == Kind::loop) {
      step.loop(to, operand(0), operand(1), operand(2), count);
    } else if (step.kind == Kind::fold) {
      mode.folding->take(step.index, part, {operand(0), operand(1)}, to);
    } else if (step.kind == Kind::expand && mode.lines_are_rows) {
      repeat_each(to, operand(0), step.item_bytes, lines, part.width);
    } else if (step.kind == Kind::expand) {
      const auto row_bytes = lines * step.item_bytes;
      for (std::int64_t row = 0; row < part.height; ++row) std::memcpy(to + row * row_bytes, operand(0), row_bytes);
    } else if (to == nullptr) {
      access.store(tile_for(step, part, mode), step.index, step.level.per_line ? mode.shift : 0, step.item_bytes,
                   operand(0));
    } else if (mode.streams) {
      stream(to, operand(0), count * step.item_bytes);
    } else if (to != operand(0)) {
      std::memcpy(to, operand(0), count * step.item_bytes);
    }
  }
}

}  // namespace shoal::cpu
