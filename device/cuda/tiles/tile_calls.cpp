#include "device/cuda/tiles/tile_calls.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

namespace shoal::cuda {
namespace {

// The chunks of a matrix have up to four shapes.
constexpr int recent_walks = 4;

class TilePlanner {
 public:
  explicit TilePlanner(CallPacker& packer) : packer_(packer), launch_(packer.launch()) {}

  std::vector<const Piece*> plan() && {
    std::vector<const Piece*> others;
    for (const auto& piece : launch_.pieces) {
      auto* walk = walk_of(piece);
      walk != nullptr ? note(piece, *walk) : others.push_back(&piece);
    }
    std::ranges::sort(direct_readers_);
    for (auto& tiled : tiled_) pair_up(tiled);
    for (const auto& tiled : tiled_) {
      if (!tiled.is_paired) add(tiled, nullptr, tiled.walk->layout);
    }
    return others;
  }

 private:
  struct Walk {
    const Piece* example;
    const Program* program;
    std::vector<ViewType> types;
    Tiling tiling;
    TileLayout layout;
    // Without a mirror, and with one. Then a block does only one tile of each.
    std::array<CallPacker::Walk, 2> packed{};
  };

  struct Tiled {
    const Piece* piece;
    Walk* walk;
    boost::container::small_vector<std::int64_t, 8> origins{};
    bool is_paired = false;
  };

  Walk* walk_of(const Piece& piece) {
    for (auto& walk : walks_ | std::views::reverse | std::views::take(recent_walks)) {
      if (walks_alike(piece, *walk.example)) return &walk;
    }
    const auto& program = packer_.variants().program(piece.choices);
    auto tiling = square_tiling(piece, program);
    if (!tiling) return nullptr;
    const auto layout = tile_layout(launch_, program, piece, *tiling);
    return &walks_.emplace_back(Walk{&piece, &program, view_types(program), std::move(*tiling), layout});
  }

  void note(const Piece& piece, Walk& walk) {
    auto& tiled = tiled_.emplace_back(Tiled{&piece, &walk});
    for (std::size_t view = 0; view < piece.views.size(); ++view) {
      const auto origin =
          tiled.origins.emplace_back(origin_of(piece.views[view], walk.types[view], walk.layout.is_drawn(view)));
      if (view >= walk.program->results.size() && walk.types[view].in_memory && walk.layout.can_mirror &&
          !walk.layout.is_transposed(view)) {
        direct_readers_.emplace_back(origin, tiled_.size() - 1);
      }
    }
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
    const auto& types = a.walk->types;
    return a.walk->layout.is_transposed(v) != b.walk->layout.is_transposed(w) && a.origins[v] == b.origins[w] &&
           types[v].in_memory && types[w].in_memory && types[v].dtype == types[w].dtype &&
           launch_.draws[v] == launch_.draws[w] && same(own.rows, other.columns) && same(own.columns, other.rows) &&
           same(own.outer, other.outer);
  }

  void pair_up(Tiled& tiled) {
    const auto& walk = *tiled.walk;
    const auto first_read = walk.program->results.size();
    for (auto view = first_read; view < walk.types.size() && !tiled.is_paired; ++view) {
      if (!walk.layout.is_transposed(view)) continue;
      const auto found = std::ranges::lower_bound(direct_readers_, tiled.origins[view], {}, &DirectReader::first);
      if (found == direct_readers_.end() || found->first != tiled.origins[view]) continue;
      auto& mirror = tiled_[found->second];
      const bool is_alike =
          mirror.walk == &walk || (mirror.walk->program == walk.program && mirror.walk->layout == walk.layout);
      if (mirror.is_paired || !is_alike) continue;
      auto layout = walk.layout;
      for (auto w = first_read; w < walk.types.size(); ++w) {
        for (auto v = first_read; v < walk.types.size(); ++v) {
          if (mirrors(tiled, v, mirror, w)) layout.mirror_sources[w] = static_cast<std::uint8_t>(v);
        }
      }
      if (!layout.mirrored()) continue;
      layout.tiles_in_flight = 1;
      tiled.is_paired = mirror.is_paired = true;
      add(tiled, &mirror, layout);
    }
  }

  static CallPacker::Entry entry_of(const Tiled& tiled, const TileLayout& layout, bool is_paired) {
    auto& packed = tiled.walk->packed.at(is_paired ? 1 : 0);
    if (packed.words.empty()) {
      packed.words = tile_walk(layout, *tiled.piece, tiled.walk->tiling);
      packed.blocks = packed.words[0];
    }
    return {&packed, {tiled.origins.data(), tiled.origins.size()}};
  }

  void add(const Tiled& tiled, const Tiled* mirror, const TileLayout& layout) {
    const auto& walk = *tiled.walk;
    const auto kind = packer_.number_of({tiled.piece->choices, layout}, *walk.program, layout.argument_words());
    double drawn = 0;
    if (layout.drawn_views != 0) {
      const auto& tiling = walk.tiling;
      const auto elements = layout.in_squares ? tiled.piece->order.segments * square_length * square_length
                                              : tiling.tile_count() * tile_side * tile_side;
      drawn = static_cast<double>(elements) * layout.draws_per_element() / (mirror == &tiled ? 2 : 1);
    }
    for (std::size_t view = 0; layout.drawn_views != 0 && view < layout.views; ++view) {
      for (const auto* each : {&tiled, mirror}) {
        if (each != nullptr && layout.is_drawn(view) &&
            !draws_whole_pairs(layout, *each->piece, each->walk->tiling, view))
          drawn = std::numeric_limits<double>::infinity();
      }
    }
    if (mirror == nullptr) return packer_.add_row(kind, {entry_of(tiled, layout, false)}, drawn);
    packer_.add_row(kind, {entry_of(tiled, layout, true), entry_of(*mirror, layout, true)}, drawn);
  }

  using DirectReader = std::pair<std::int64_t, std::size_t>;  // the origin of its view, and its place in tiled_

  CallPacker& packer_;
  const Launch& launch_;
  std::deque<Walk> walks_;
  std::vector<Tiled> tiled_;
  std::vector<DirectReader> direct_readers_;
};

}  // namespace

std::vector<const Piece*> add_tile_calls(CallPacker& packer) { return TilePlanner(packer).plan(); }

}  // namespace shoal::cuda
