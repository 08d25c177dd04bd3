#include "array/lower/values.hpp"

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <bit>

namespace shoal {
namespace {

// A smaller array costs too little memory to matter for how long it is held.
constexpr double min_transient_size = 1 << 16;
// An input that is smaller by this factor is a mere parameter, such as a row of means.
constexpr double parameter_ratio = 8;
// Each axis with a seam at least doubles the boxes of a task.
constexpr int max_seams = 6;
constexpr std::size_t max_searched_for_seams = 16;

constexpr std::uint64_t bit(std::size_t index) { return std::uint64_t{1} << index; }

bool is_concat_along(const Expression& node, int axis) {
  const auto* concat = node.as<expr::Concat>();
  return concat != nullptr && concat->axis == axis;
}

// From the indexes of a node to those of its input, as far as its axes go.
IndexMap axes_map(const Expression& node, const Expression& input) {
  if (const auto* view = node.as<expr::View>()) return view->map;
  if (node.as<expr::Apply>() != nullptr) return broadcast_map(input.grid, node.grid);
  auto map = identity_map(input.rank());
  if (const auto* reduce = node.as<expr::Reduce>()) {
    int kept = 0;
    for (std::size_t axis = 0; axis < map.size(); ++axis)
      map[axis].axis = (reduce->axes & bit(axis)) != 0 ? AxisMap::fixed : ++kept;
  }
  return map;
}

// The axes along which a chunk of the node straddles chunks of this input, or the border of an overlay.
std::uint64_t own_seams(const Expression& node, const Value& input, const IndexMap& map) {
  if (const auto* roll = node.as<expr::Roll>()) return bit(roll->axis);
  const bool overlays = node.as<expr::Overlay>() != nullptr;
  if (!overlays && (input.is_free() || (node.as<expr::Apply>() == nullptr && node.as<expr::Rechunk>() == nullptr)))
    return 0;
  std::uint64_t seams = 0;
  for (std::size_t axis = 0; axis < map.size(); ++axis) {
    if (map[axis].axis == AxisMap::fixed) continue;
    const auto& own = node.grid[map[axis].axis];
    const auto& read = input.node->grid[axis];
    if (own.length() != read.length() || !own.refines(read)) seams |= bit(map[axis].axis);
  }
  return seams;
}

class ValueFinder {
 public:
  explicit ValueFinder(const Listing& listing) : listing_(listing), value_of_(listing.size()) {}

  Values find() && {
    const auto is_inner = inner_concats();
    for (auto id = listing_.size(); id-- > 0;) {
      if (!is_inner[id]) value_of_[id] = add(id, is_inner);
    }
    for (const auto root : listing_.roots()) all_[roots_.emplace_back(value_of_[root])].is_stage = true;
    reads_.resize(all_.size());
    for (const auto& value : all_) note_reads(value);
    for (ValueId id = 0; id < all_.size(); ++id) learn_about(id);
    return {std::move(all_), std::move(roots_)};
  }

 private:
  // How often the elements of a value are read through views, and whether they are also read where they are.
  struct Reads {
    double shifted = 0;
    bool in_place = false;
  };

  // Those that only one other concat reads, along the same axis.
  std::vector<bool> inner_concats() const {
    std::vector<int> readers(listing_.size());
    std::vector<bool> is_inner(listing_.size());
    for (const auto root : listing_.roots()) ++readers[root];
    for (Listing::Id id = 0; id < listing_.size(); ++id) {
      const auto* concat = listing_[id].as<expr::Concat>();
      for (const auto input : listing_.inputs_of(id))
        is_inner[input] = ++readers[input] == 1 && concat != nullptr && is_concat_along(listing_[input], concat->axis);
    }
    return is_inner;
  }

  ValueId add(Listing::Id id, const std::vector<bool>& is_inner) {
    const auto& node = listing_[id];
    Value value{.node = &node, .listed_as = id};
    for (const auto& cuts : node.grid) value.size *= static_cast<double>(cuts.length());
    for (std::vector pending{id}; !pending.empty();) {
      const auto next = pending.back();
      pending.pop_back();
      if (next != id && !is_inner[next]) {
        value.inputs.push_back(value_of_[next]);
      } else {
        pending.insert(pending.end(), listing_.inputs_of(next).rbegin(), listing_.inputs_of(next).rend());
      }
    }
    // Constants stay apart even if they are equal, so that no program depends on the values of its scalars.
    if (!value.is_opaque() && node.as<expr::Constant>() == nullptr) {
      ReplayKey key;
      describe(node, key);
      key.put(value.inputs);
      const auto [known, is_new] = by_key_.try_emplace(std::move(key.words()), all_.size());
      if (!is_new) return known->second;
    }
    const bool is_view = node.as<expr::View>() != nullptr || node.as<expr::Roll>() != nullptr;
    value.base = is_view ? all_[value.inputs[0]].base : static_cast<ValueId>(all_.size());
    all_.push_back(std::move(value));
    return static_cast<ValueId>(all_.size() - 1);
  }

  void note_reads(const Value& value) {
    const auto& node = *value.node;
    const auto* rechunk = node.as<expr::Rechunk>();
    for (const auto id : value.inputs) {
      auto& input = all_[id];
      // A task that joins many chunks must not also compute them all, and hold all that they read.
      const bool joins = rechunk != nullptr && !input.is_free() &&
                         largest_chunk(node.grid) / 2 >= largest_chunk(input.node->grid) &&
                         input.node->as<expr::View>() == nullptr;
      input.is_stage = input.is_stage || value.is_opaque() || joins;
      if (node.as<expr::View>() != nullptr || node.as<expr::Roll>() != nullptr) {
        reads_[id].shifted += value.size / std::max(input.size, 1.0);
      } else {
        reads_[id].in_place = true;
      }
    }
  }

  void learn_about(ValueId id) {
    auto& value = all_[id];
    const auto& node = *value.node;
    const auto* rechunk = node.as<expr::Rechunk>();
    if (value.is_opaque()) {
      value.is_stage = true;
      value.sources = next_bit();
      if (node.as<expr::Stored>() == nullptr && value.size > min_transient_size) value.transients = value.sources;
      return;
    }
    const auto* apply = node.as<expr::Apply>();
    const auto* reduce = node.as<expr::Reduce>();
    const bool computes = apply != nullptr || node.as<expr::Cast>() != nullptr;
    value.weight = apply != nullptr ? weight_of(Opcode::apply, apply->op, node.inputs.back()->dtype) : computes ? 1 : 0;
    for (auto input = value.inputs.begin(); input != value.inputs.end(); ++input) {
      if (std::find(value.inputs.begin(), input, *input) == input) inherit(value, *input);
    }
    value.is_inflated =
        reduce == nullptr && value.size > parameter_ratio * value.largest_read && value.largest_read > 1;
    if (value.sources == 0 && !value.is_free()) value.sources = next_bit();
    if (rechunk != nullptr && rechunk->is_stored) value.is_stage = true;
    if (reduce == nullptr) return;
    value.weight += weight_of_storing;
    value.line_reduction = whole_line_order(node) ? std::optional(id) : std::nullopt;
    value.is_stage = value.is_stage || !value.line_reduction;
  }

  // Whether its seams are only those of its inputs, which have its shape.
  bool passes_seams_on(const Value& value) const {
    const auto& node = *value.node;
    return (node.as<expr::Apply>() != nullptr || node.as<expr::Cast>() != nullptr) &&
           std::ranges::all_of(value.inputs, [&](ValueId input) {
             return all_[input].is_free() || all_[input].node->grid == node.grid;
           });
  }

  // Stores the value, or else those that its seams come from if they are smaller, as they are under a widening cast.
  void remove_seams(ValueId id) {
    std::vector<ValueId> found{id};
    std::int64_t origin_bytes = 0;
    for (std::size_t next = 0; next < found.size() && found.size() <= max_searched_for_seams; ++next) {
      const auto& value = all_[found[next]];
      if (!passes_seams_on(value)) {
        origin_bytes += item_bytes(value.node->dtype);
        continue;
      }
      for (const auto input : value.inputs) {
        if (all_[input].seams != 0 && !all_[input].is_stage && std::ranges::count(found, input) == 0)
          found.push_back(input);
      }
    }
    if (all_[id].is_stage || found.size() > max_searched_for_seams ||
        origin_bytes >= item_bytes(all_[id].node->dtype)) {
      all_[id].is_stage = true;
      return;
    }
    for (const auto each : found) {
      auto& value = all_[each];
      passes_seams_on(value) ? void(value.seams = 0) : void(value.is_stage = true);
    }
  }

  void inherit(Value& value, ValueId id) {
    auto& input = all_[id];
    const auto& node = *value.node;
    const auto* reduce = node.as<expr::Reduce>();
    const bool is_parameter = node.as<expr::Apply>() != nullptr && input.size * parameter_ratio <= value.size;
    // A line must be one run of one piece. Storing a parameter, where that is enough, spares storing what reads it.
    if (reduce != nullptr && (input.seams & reduce->axes) != 0) remove_seams(id);
    if (is_parameter && input.seams != 0) input.is_stage = true;
    const auto map = axes_map(node, *input.node);
    const auto seams = own_seams(node, input, map);
    if (input.seams != 0 && std::popcount(input.seams | seams) > max_seams) input.is_stage = true;
    const bool is_read = input.is_stage && !input.is_free();
    const auto again = reads_[id].shifted + (reads_[id].in_place ? 0 : -1);
    const bool is_likely_read = is_read || again * input.weight > weight_of_storing;
    value.weight = std::min(value.weight + (is_likely_read ? 1 : input.weight), 1e9);
    const bool is_folded = input.node->as<expr::Reduce>() != nullptr;
    value.largest_read = std::max(value.largest_read, is_likely_read || is_folded ? input.size : input.largest_read);
    value.transients |= input.transients;
    if (!is_parameter && (node.as<expr::View>() == nullptr || 2 * value.size > input.size))
      value.sources |= input.sources;
    if (input.line_reduction && input.size == value.size) value.line_reduction = input.line_reduction;

    value.seams |= seams;
    for (std::size_t axis = 0; !is_read && axis < map.size(); ++axis) {
      if (map[axis].axis != AxisMap::fixed && (input.seams & bit(axis)) != 0) value.seams |= bit(map[axis].axis);
    }
    const auto is_beyond_last = [&](const AxisMap& each) { return each.axis > map.back().axis; };
    const bool transposes = node.as<expr::View>() != nullptr && !map.empty() && map.back().axis != AxisMap::fixed &&
                            std::ranges::any_of(map, is_beyond_last);
    value.reads_transposed = value.reads_transposed || transposes || (!is_read && input.reads_transposed);
  }

  std::uint64_t next_bit() { return bit(bits_given_++ % 64); }

  const Listing& listing_;
  std::vector<ValueId> value_of_;
  boost::unordered_flat_map<Words, ValueId> by_key_;
  std::vector<Value> all_;
  std::vector<ValueId> roots_;
  std::vector<Reads> reads_;
  std::size_t bits_given_ = 0;
};

}  // namespace

bool Value::is_opaque() const {
  return node->as<expr::Stored>() != nullptr || node->as<expr::Host>() != nullptr ||
         node->as<expr::Random>() != nullptr || node->as<expr::Blocks>() != nullptr ||
         (node->as<expr::Concat>() != nullptr && inputs.size() > max_fused_parts);
}

bool Value::is_free() const { return node->as<expr::Constant>() != nullptr || node->as<expr::Position>() != nullptr; }

Values find_values(const Listing& listing) { return ValueFinder(listing).find(); }

std::optional<FoldOrder> whole_line_order(const Expression& reduce) {
  const auto axes = reduce.as<expr::Reduce>()->axes;
  const auto& input = reduce.inputs[0]->grid;
  if (reduce.grid[0].count() != 1 || reduce.grid[0].length() != 1 || input.size() + 1 > max_rank) return {};
  Dims shape;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if ((axes & bit(axis)) != 0) shape.push_back(input[axis].length());
  }
  const auto order = order_of_chunk(input, axes, shape);
  return product(shape) > 1 && !order.in_squares() ? std::optional(order) : std::nullopt;
}

IndexMap broadcast_map(const Grid& input, const Grid& result) {
  IndexMap map(input.size());
  for (std::size_t axis = 0; axis < map.size(); ++axis) {
    const auto outer = result.size() - map.size() + axis;
    if (input[axis].length() == result[outer].length()) map[axis].axis = static_cast<int>(outer);
  }
  return map;
}

}  // namespace shoal
