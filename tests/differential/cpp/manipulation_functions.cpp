#include "call.hpp"

#include <shoal/differences.hpp>
#include <shoal/manipulation.hpp>

#include <cstring>

namespace shoal::differential {
namespace {

Array taken(const Call& call) {
  if (!call["at"].is_null()) return take(call.array(), call["at"].array(), call.maybe_axis());
  Ints indexes(call.bytes.size() / sizeof(std::int64_t));
  if (!indexes.empty()) std::memcpy(indexes.data(), call.bytes.data(), call.bytes.size());
  return take(call.array(), indexes, call.maybe_axis());
}

Array rolled(const Call& call) {
  if (call["shift"].is_list()) return roll(call.array(), call["shift"].shape(), call.axes());
  return roll(call.array(), call["shift"].integer(), call.axes());
}

Array padded(const Call& call) {
  const PadOptions options{.mode = call["mode"].one_of<PadMode>({"constant", "edge", "reflect", "symmetric", "wrap"}),
                           .constant_values = call.at(1).scalar()};
  if (!call["widths"].is_list()) return pad(call.array(), call["widths"].integer(), options);
  std::vector<PadWidth> widths;
  for (const auto& both : call["widths"].each(&Argument::shape)) widths.push_back({both[0], both[1]});
  return pad(call.array(), widths, options);
}

}  // namespace

Functions manipulation_functions() {
  return {
      ROW(index, call.array()[call["index"].each(&Argument::index)]),
      ROW(set, call.array().set(call["index"].each(&Argument::index), call.at(1).operand())),
      ROW(take, taken(call)),
      FUNCTION(take_along_axis, call.array(), call["at"].array(), call.axis()),
      FUNCTION(put_along_axis, call.array(), call["at"].array(), call.at(1).operand(), call.axis()),
      FUNCTION(reshape, call.array(), call.shape()),
      FUNCTION(squeeze, call.array(), call.axes()),
      FUNCTION(expand_dims, call.array(), call.axis()),
      FUNCTION(broadcast_to, call.array(), call.shape()),
      FUNCTION(broadcast_arrays, call.arrays()),
      FUNCTION(flip, call.array(), call.axes()),
      ROW(roll, rolled(call)),
      ROW(T, call.array().T()),
      ROW(transpose, permute_dims(call.array(), call["axes"].each(&Argument::small))),
      FUNCTION(moveaxis, call.array(), call["source"].axes(), call["destination"].axes()),
      FUNCTION(swapaxes, call.array(), call["axis1"].small(), call["axis2"].small()),
      ROW(rechunk, call.array().rechunk(call.chunks())),
      FUNCTION(concat, call.arrays(), call.axis()),
      FUNCTION(stack, call.arrays(), call.axis()),
      FUNCTION(unstack, call.array(), call.axis()),
      FUNCTION(repeat, call.array(), call["repeats"].integer(), call.maybe_axis()),
      FUNCTION(tile, call.array(), call["reps"].shape()),
      ROW(pad, padded(call)),
      FUNCTION(sliding_window_view, call.array(), call["window_shape"].shape(), call.axes()),
      FUNCTION(diff, call.array(),
               {.axis = call.axis(),
                .n = call["n"].small(),
                .prepend = call.at(1).maybe(&Argument::operand),
                .append = call.at(2).maybe(&Argument::operand)}),
      FUNCTION(gradient, call.array(),
               {.axis = call.axes(),
                .spacing = call["spacing"].each(&Argument::operand),
                .edge_order = call["edge_order"].small()}),
  };
}

}  // namespace shoal::differential
