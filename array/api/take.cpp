// A task of `take` reads all the chunks that its indexes point into. Where that would move or hold too much, `take` is
// an exchange, for which the client sorts the indexes into parcels.
#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/api/gather.hpp"
#include "array/api/lines.hpp"
#include "core/os/host_memory.hpp"
#include "device/cpu/vectorised.hpp"

#include <shoal/manipulation.hpp>

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

// With rows this long, another pass over the indexes costs little.
constexpr std::int64_t min_row_elements = 64;

template <class Index>
Index* values_in(const Expr& uploaded) {
  return reinterpret_cast<Index*>(uploaded->as<expr::Host>()->memory.get());
}

template <class Index>
Expr blank_indexes(HostMemory memory, Cuts cuts) {
  return make_expression(expr::Host{std::move(memory)}, dtype_of<Index>, {std::move(cuts)});
}

// The indexes in the order of their parcels, which is by group of the result, and then by group of the input.
template <class Index>
struct Parcels {
  Parcels(const Cuts& chunks, const Cuts& groups, const Cuts& result_groups, const Index* wanted)
      : sorted(allocate_host(result_groups.length() * std::int64_t{sizeof(Index)})),
        places(allocate_host(result_groups.length() * std::int64_t{sizeof(std::int64_t)})) {
    auto* place = reinterpret_cast<std::int64_t*>(places.get());
    Dims next(groups.count());
    for (std::int64_t group = 0; group < result_groups.count(); ++group) {
      const auto [first, end] = std::pair(result_groups.start(group), result_groups.start(group + 1));
      std::vector<std::int64_t> used;
      for (auto i = first; i < end; ++i) {
        place[i] = groups.find(wanted[i]);
        if (next[place[i]]++ == 0) used.push_back(place[i]);
      }
      std::ranges::sort(used);
      of_group.push_back({std::ssize(sources), std::ssize(sources) + std::ssize(used)});
      for (const auto from : used) {
        bounds.push_back(bounds.back() + std::exchange(next[from], bounds.back()));
        sources.push_back(chunks_between(chunks, groups.start(from), groups.start(from + 1)));
      }
      for (auto i = first; i < end; ++i) {
        reinterpret_cast<Index*>(sorted.get())[place[i] = next[place[i]]++] = wanted[i];
        keeps_order = keeps_order && place[i] == i;
      }
      for (const auto from : used) next[from] = 0;
    }
  }

  HostMemory sorted;
  HostMemory places;  // of each element of the result, among the sorted
  bool keeps_order = true;
  Dims bounds{0};
  Sources sources;   // of each parcel
  Sources of_group;  // the parcels of each group of the result
};

template <class Index>
Expr take_by_exchange(const Expr& input, int axis, const Expr& indexes, const GroupBounds& bounds) {
  const auto& cuts = input->grid[axis];
  const auto& output = indexes->grid[0];
  const auto result_groups = grouped({output}, bounds)[0];
  const Parcels<Index> parcels(cuts, source_groups(cuts, output.length(), bounds), result_groups,
                               values_in<Index>(indexes));
  const auto packed = gather(input, axis, blank_indexes<Index>(parcels.sorted, Cuts(parcels.bounds)), parcels.sources);
  if (parcels.keeps_order) return rechunk(packed, with_cuts(input->grid, axis, output), HUGE_VAL);
  return unpacked(packed, axis, blank_indexes<std::int64_t>(parcels.places, output), result_groups, parcels.of_group);
}

template <class Index>
struct IndexRange {
  Index least, most;
  bool is_valid;
};

// The only pass over the indexes copies them, since the array may be computed after they have changed. It has no
// branch.
template <class Index>
SHOAL_VECTORISED IndexRange<Index> copy_indexes(std::span<const std::int64_t> given, std::uint64_t length,
                                                Index* wanted) {
  std::uint64_t signs = 0;
  auto least = std::numeric_limits<Index>::max();
  Index most = 0;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto bits = static_cast<std::uint64_t>(given[i]);
    const auto index = bits + (length & -(bits >> 63U));
    signs |= index | (length - 1 - index);
    const auto narrow = wanted[i] = static_cast<Index>(index);
    least = narrow < least ? narrow : least;
    most = narrow > most ? narrow : most;
  }
  return {least, most, signs >> 63U == 0};
}

template <class Index>
Expr take_from(const Expr& input, int axis, const Expr& indexes, const Sources& sources);

// The table, cut like `wanted` along the other axes, and along its own if its chunks would otherwise outgrow both.
Expr cut_like(const Expr& table, int axis, const Grid& wanted) {
  const auto& cuts = table->grid[axis];
  const auto row_elements = largest_chunk(with_cuts(wanted, axis, Cuts::whole(1)));
  const auto rows = std::max(largest_chunk(wanted), largest_chunk(table->grid)) / row_elements;
  return rechunk(table, with_cuts(wanted, axis, cuts.longest() <= rows ? cuts : Cuts::regular(cuts.length(), rows)));
}

// The same take, in other chunks.
template <class Index>
Expr take_in(const Expr& table, int axis, const Expr& old_indexes, const Grid& wanted) {
  const auto input = cut_like(table, axis, wanted);
  const auto indexes = blank_indexes<Index>(old_indexes->as<expr::Host>()->memory, without_empty_chunks(wanted[axis]));
  const auto& cuts = indexes->grid[0];
  Sources sources;
  for (std::int64_t chunk = 0; chunk < cuts.count(); ++chunk) {
    const auto [least, most] =
        std::ranges::minmax(std::span(values_in<Index>(indexes) + cuts.start(chunk), cuts.length(chunk)));
    sources.push_back(chunks_between(input->grid[axis], least, std::int64_t{most} + 1));
  }
  return take_from<Index>(input, axis, indexes, sources);
}

template <class Index>
Expr take_from(const Expr& input, int axis, const Expr& indexes, const Sources& sources) {
  const auto& output = indexes->grid[0];
  std::int64_t most_sources = 0;
  for (const auto [first, end] : sources) most_sources = std::max(most_sources, end - first);
  // Rows of a small table, such as monthly means for each day, are best made in the chunks of whatever they meet.
  const bool repeats_rows = output.length() / 2 >= input->grid[axis].length() &&
                            largest_chunk(with_cuts(input->grid, axis, Cuts::whole(1))) >= min_row_elements;
  if (most_sources <= few_sources && !repeats_rows) return gather(input, axis, indexes, sources);
  expr::Tailored tailored{[=](const expr::Inputs& inputs, const Capacity& capacity) {
    const auto bounds = gather_bounds(*inputs[0], axis, capacity);
    return most_sources <= few_sources ||
                   gathers_directly(inputs[0]->grid[axis], most_sources, output, bounds, capacity)
               ? gather(inputs[0], axis, inputs[1], sources)
               : take_by_exchange<Index>(inputs[0], axis, inputs[1], bounds);
  }};
  if (repeats_rows) {
    tailored.build_in = [axis](const expr::Inputs& inputs, const Grid& wanted) {
      return take_in<Index>(inputs[0], axis, inputs[1], wanted);
    };
  }
  return make_expression(std::move(tailored), input->dtype, with_cuts(input->grid, axis, output), {input, indexes});
}

template <class Index>
Expr take_as(const Expr& input, int axis, std::span<const std::int64_t> given) {
  const auto& cuts = input->grid[axis];
  const auto length = static_cast<std::uint64_t>(cuts.length());
  const auto output = Cuts::regular(std::ssize(given), stretched_length(input->grid, axis, std::ssize(given)));
  const auto indexes = blank_indexes<Index>(allocate_host(std::ssize(given) * std::int64_t{sizeof(Index)}), output);
  auto* wanted = values_in<Index>(indexes);
  Sources sources;
  for (std::int64_t chunk = 0; chunk < output.count(); ++chunk) {
    const auto first = output.start(chunk);
    const auto [least, most, is_valid] =
        copy_indexes(given.subspan(first, output.length(chunk)), length, wanted + first);
    if (!is_valid) {
      for (const auto index : given) checked_index(index, axis, cuts.length());
    }
    sources.push_back({cuts.find(least), cuts.find(most) + 1});
  }
  checked_dims(shape_of(with_cuts(input->grid, axis, output)));
  return take_from<Index>(input, axis, indexes, sources);
}

}  // namespace

Array take(const Array& a, const std::vector<std::int64_t>& indexes, std::optional<int> axis) {
  const auto input = expression_of(axis ? a : a.reshape({-1}));
  const auto along = checked_axis("take", axis.value_or(0), input->rank());
  if (indexes.empty()) return array_of(slice(input, along, 0, 0));
  return array_of(input->grid[along].length() <= INT32_MAX ? take_as<std::int32_t>(input, along, indexes)
                                                           : take_as<std::int64_t>(input, along, indexes));
}

}  // namespace shoal
