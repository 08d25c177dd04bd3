#include "device/cuda/fused_calls.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <limits>
#include <ranges>
#include <utility>

namespace shoal::cuda {
namespace {

// The chunks of a matrix have up to four shapes.
constexpr int recent_walks = 4;

class CallPlanner {
 public:
  explicit CallPlanner(const Launch& launch) : launch_(launch), types_(view_types(*launch.kernel)) {
    for (std::size_t view = 0; view < types_.size(); ++view) {
      if (types_[view].in_memory && launch.draws[view] == nullptr) item_bytes_[view] = item_bytes(types_[view].dtype);
    }
    tiled_.reserve(launch.pieces.size());
    for (const auto& piece : launch.pieces) {
      auto& added = tiled_.emplace_back(Tiled{&piece, &walk_of(piece)});
      for (std::size_t view = 1; added.walk->can_mirror && view < types_.size(); ++view) {
        if (!types_[view].in_memory || added.walk->layout.is_transposed(view)) continue;
        direct_readers_.emplace_back(origin(added, view), &added);
      }
    }
    std::ranges::sort(direct_readers_);
  }

  std::vector<FusedCall> plan() && {
    for (auto& tiled : tiled_) pair_up(tiled);
    for (const auto& tiled : tiled_) {
      if (!tiled.is_paired) add(tiled.walk->layout, {&tiled});
    }
    return std::move(calls_);
  }

 private:
  static constexpr auto nowhere = std::numeric_limits<std::size_t>::max();

  // All that a kernel is told of a piece, but for where its views start.
  struct Walk {
    const Piece* example;
    Tiling tiling;
    Layout layout{};
    bool can_mirror = false;
    std::int64_t blocks = 0;
    double tiled_elements = 0;
    std::size_t call = nowhere;  // the last whose arguments it went into, and where
    std::size_t word = 0;
  };
  struct Tiled {
    const Piece* piece;
    Walk* walk;
    bool is_paired = false;
  };
  // A call's pieces fill its arguments from the front, and their walks from the back.
  struct OpenCall {
    std::size_t call, front, back;
    std::uint64_t size_class;
  };

  Walk& walk_of(const Piece& piece) {
    for (auto& walk : walks_ | std::views::reverse | std::views::take(recent_walks)) {
      if (walks_alike(piece, *walk.example)) return walk;
    }
    auto& walk = walks_.emplace_back(Walk{&piece, tile(piece)});
    walk.layout = layout_of(launch_, piece, walk.tiling);
    walk.can_mirror = walk.layout.can_mirror();
    walk.blocks = walk.tiling.kept_tiles() * piece.segments;
    walk.tiled_elements = static_cast<double>(walk.tiling.kept_tiles() * walk.tiling.reduced_tiles()) * tile_elements;
    if (walk.blocks > std::numeric_limits<int>::max()) {
      fail(Errc::task_failed, "a chunk is too large for one kernel launch");
    }
    return walk;
  }

  // An address, or a first position.
  std::int64_t origin(const Tiled& tiled, std::size_t view) const {
    const auto& read = tiled.piece->views[view];
    if (item_bytes_[view] == 0) return read.offset;
    return reinterpret_cast<std::int64_t>(read.data + read.offset * item_bytes_[view]);
  }

  // Whether view `v` of `a` is view `w` of `b` with rows and columns swapped.
  bool mirrors(const Tiled& a, std::size_t v, const Tiled& b, std::size_t w) const {
    const auto same = [&](const AxisGroup& first, const AxisGroup& second) {
      return std::ranges::equal(first.axes, second.axes, [&](const Axis& x, const Axis& y) {
        return x.length == y.length && x.strides[v] == y.strides[w];
      });
    };
    const auto& own = a.walk->tiling;
    const auto& other = b.walk->tiling;
    return a.walk->layout.is_transposed(v) != b.walk->layout.is_transposed(w) && origin(a, v) == origin(b, w) &&
           types_[v].in_memory && types_[w].in_memory && types_[v].dtype == types_[w].dtype &&
           launch_.draws[v] == launch_.draws[w] && same(own.rows, other.columns) && same(own.columns, other.rows) &&
           same(own.outer_kept, other.outer_kept);
  }

  void pair_up(Tiled& tiled) {
    for (std::size_t view = 1; view < types_.size() && !tiled.is_paired; ++view) {
      if (!tiled.walk->layout.is_transposed(view)) continue;
      const auto start = origin(tiled, view);
      const auto found = std::ranges::lower_bound(direct_readers_, start, {}, &DirectReader::first);
      if (found == direct_readers_.end() || found->first != start) continue;
      auto& mirror = *found->second;
      if (mirror.is_paired || (mirror.walk != tiled.walk && mirror.walk->layout != tiled.walk->layout)) continue;
      auto layout = tiled.walk->layout;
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
  OpenCall& call_with_room(const Layout& layout, std::initializer_list<const Tiled*> together) {
    const std::uint64_t size_class =
        std::bit_width(static_cast<std::uint64_t>((*together.begin())->walk->blocks) / 16) / 2;
    auto open = std::ranges::find_if(open_calls_, [&](const OpenCall& candidate) {
      return candidate.size_class == size_class && calls_[candidate.call].layout == layout;
    });
    if (open == open_calls_.end()) {
      open = open_calls_.emplace(open);
    } else {
      auto end = open->front;
      for (const auto* tiled : together) {
        end += layout.piece_words() + (tiled->walk->call == open->call ? 0 : layout.walk_words());
      }
      if (end <= open->back) return *open;
    }
    *open = {calls_.size(), layout.scalar_slots, layout.argument_words(), size_class};
    write_scalars(calls_.emplace_back(FusedCall{layout, Words(open->back)}).arguments.data(), launch_);
    return *open;
  }

  void add(const Layout& layout, std::initializer_list<const Tiled*> together) {
    auto& open = call_with_room(layout, together);
    auto& call = calls_[open.call];
    for (const auto* tiled : together) {
      auto& walk = *tiled->walk;
      if (std::exchange(walk.call, open.call) != open.call) {
        walk.word = open.back -= layout.walk_words();
        write_walk(&call.arguments[walk.word], *tiled->piece, walk.tiling);
      }
      call.arguments[open.front] = static_cast<std::int64_t>(walk.word - open.front);
      for (std::size_t view = 0; view < layout.views; ++view) call.arguments[++open.front] = origin(*tiled, view);
      ++open.front;
    }
    const auto* first = *together.begin();
    const bool is_own_mirror = layout.mirrored() && first == together.end()[-1];
    call.pieces += together.size();
    call.blocks = std::max(call.blocks, first->walk->blocks);
    call.drawn_values += first->walk->tiled_elements * layout.draws_per_element() / (is_own_mirror ? 2 : 1);
  }

  using DirectReader = std::pair<std::int64_t, Tiled*>;  // by the origin of its view

  const Launch& launch_;
  std::vector<ViewType> types_;
  std::array<std::int64_t, max_reads + 1> item_bytes_{};  // of the views that are in memory
  std::deque<Walk> walks_;
  std::vector<Tiled> tiled_;
  std::vector<DirectReader> direct_readers_;
  std::vector<OpenCall> open_calls_;
  std::vector<FusedCall> calls_;
};

}  // namespace

std::vector<FusedCall> plan_calls(const Launch& launch) { return CallPlanner(launch).plan(); }

}  // namespace shoal::cuda
