#include "device/cuda/fused_calls.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <limits>
#include <map>
#include <unordered_map>

namespace shoal::cuda {
namespace {

bool walks_alike(const Piece& a, const Piece& b) {
  return a.shape == b.shape && a.reduced_axes == b.reduced_axes && a.segments == b.segments &&
         std::ranges::equal(a.views, b.views, {}, &View::strides, &View::strides);
}

class CallPlanner {
 public:
  CallPlanner(const Program& program, std::span<const Piece> pieces) : program_(program), types_(view_types(program)) {
    tiled_.reserve(pieces.size());
    for (const auto& piece : pieces) {
      // Most pieces differ from the one before only in where they start.
      if (tiled_.empty() || !walks_alike(piece, *tiled_.back().piece)) {
        auto& [tiling, layout] = walks_.emplace_back(tile(piece), Layout());
        layout = layout_of(program, piece, tiling);
      }
      const auto& [tiling, layout] = walks_.back();
      auto& added = tiled_.emplace_back(Tiled{&piece, tiling, layout});
      for (std::size_t view = 1; layout.can_mirror() && view < types_.size(); ++view) {
        if (types_[view].in_memory && !layout.is_transposed(view)) direct_readers_.emplace(start(added, view), &added);
      }
    }
  }

  std::vector<FusedCall> plan() && {
    for (auto& tiled : tiled_) pair_up(tiled);
    for (const auto& tiled : tiled_) {
      if (!tiled.is_paired) add(tiled.layout, {&tiled});
    }
    for (auto& call : calls_) call.arguments.resize(call.layout.argument_words());
    return std::move(calls_);
  }

 private:
  struct Tiled {
    const Piece* piece;
    const Tiling& tiling;
    const Layout& layout;
    bool is_paired = false;
  };

  const std::byte* start(const Tiled& tiled, std::size_t view) const {
    const auto& read = tiled.piece->views[view];
    return read.data + read.offset * item_bytes(types_[view].dtype);
  }

  // Whether view `v` of `a` is view `w` of `b` with rows and columns swapped.
  bool mirrors(const Tiled& a, std::size_t v, const Tiled& b, std::size_t w) const {
    const auto same = [&](const AxisGroup& first, const AxisGroup& second) {
      return std::ranges::equal(first.axes, second.axes, [&](const Axis& x, const Axis& y) {
        return x.length == y.length && x.strides[v] == y.strides[w];
      });
    };
    return types_[v].in_memory && types_[w].in_memory && types_[v].dtype == types_[w].dtype &&
           a.layout.is_transposed(v) != b.layout.is_transposed(w) && start(a, v) == start(b, w) &&
           same(a.tiling.rows, b.tiling.columns) && same(a.tiling.columns, b.tiling.rows) &&
           same(a.tiling.outer_kept, b.tiling.outer_kept);
  }

  void pair_up(Tiled& tiled) {
    for (std::size_t view = 1; view < types_.size() && !tiled.is_paired; ++view) {
      if (!tiled.layout.is_transposed(view)) continue;
      const auto found = direct_readers_.find(start(tiled, view));
      if (found == direct_readers_.end()) continue;
      auto& mirror = *found->second;
      if (mirror.is_paired || mirror.layout != tiled.layout) continue;
      auto layout = tiled.layout;
      for (std::size_t w = 1; w < types_.size(); ++w) {
        for (std::size_t v = 1; v < types_.size(); ++v) {
          if (mirrors(tiled, v, mirror, w)) layout.mirror_sources[w] = static_cast<std::uint8_t>(v);
        }
      }
      if (!layout.mirrored()) continue;
      tiled.is_paired = mirror.is_paired = true;
      add(layout, {&tiled, &mirror});
    }
  }

  // Every piece of a call gets as many blocks as the largest, so only pieces of a like size share one.
  void add(const Layout& layout, std::initializer_list<const Tiled*> together) {
    const auto& first = **together.begin();
    const auto blocks = first.tiling.kept_tiles() * first.piece->segments;
    if (blocks > std::numeric_limits<int>::max()) fail(Errc::task_failed, "a chunk is too large for one kernel launch");
    const auto size_class = std::bit_width(static_cast<std::uint64_t>(blocks) / 16) / 2;

    const auto [open, is_new] = open_calls_.try_emplace({layout, size_class});
    if (is_new || calls_[open->second].pieces + together.size() > layout.piece_slots()) {
      open->second = calls_.size();
      auto& arguments = calls_.emplace_back(FusedCall{.layout = layout}).arguments;
      arguments.reserve(layout.argument_words());
      arguments.assign(program_.scalars.begin(), program_.scalars.end());
      arguments.resize(layout.scalar_slots);
    }
    auto& call = calls_[open->second];
    for (const auto* tiled : together) append_piece(call.arguments, *tiled->piece, tiled->tiling, types_);
    call.pieces += together.size();
    call.blocks = std::max(call.blocks, blocks);
  }

  const Program& program_;
  std::vector<ViewType> types_;
  std::deque<std::pair<Tiling, Layout>> walks_;
  std::vector<Tiled> tiled_;
  std::unordered_map<const std::byte*, Tiled*> direct_readers_;  // the first, by where the view starts
  std::map<std::pair<Layout, int>, std::size_t> open_calls_;
  std::vector<FusedCall> calls_;
};

}  // namespace

std::vector<FusedCall> plan_calls(const Program& program, std::span<const Piece> pieces) {
  return CallPlanner(program, pieces).plan();
}

}  // namespace shoal::cuda
