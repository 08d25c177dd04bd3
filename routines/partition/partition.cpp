#include "routines/partition/partition.hpp"

#include "routines/base/routine_call.hpp"

#include <algorithm>
#include <utility>

namespace shoal {
namespace {

// An element must wait for the counter that the one before it has raised. So a CPU goes through several spans of the
// chunk side by side, each with counters of its own.
constexpr std::uint32_t cpu_spans = 4;

std::int64_t parts_in(std::span<const std::int64_t> arguments) {
  const auto [parts] = arguments_of<1>(arguments);
  require_of_call(parts >= 1 && parts <= max_partition_parts);
  return parts;
}

// Calls visit(position, counter), for the positions of each span in rising order.
void for_each_counter(const Partitioning& partition, auto visit) {
  const auto own = partition;
  const auto visit_in = [&](std::uint32_t span, std::uint32_t at) {
    visit(at, own.scratch[std::size_t{own.part_at(at)} * cpu_spans + span]);
  };
  // Spans that were whole pages apart would compete for the same sets of the cache.
  const auto span_length = own.length < 2048 ? 0 : (own.length / cpu_spans - 272) / 1024 * 1024 + 272;
  for (std::uint32_t at = 0; at < span_length; ++at) {
    for (std::uint32_t span = 0; span < cpu_spans; ++span) visit_in(span, span * span_length + at);
  }
  for (auto at = span_length * cpu_spans; at < own.length; ++at) visit_in(cpu_spans - 1, at);
}

}  // namespace

Partitioning check_partition(const RoutineCall& call) {
  const auto parts = parts_in(call.arguments);
  require_of_call(call.routine.dtype == DType::int32 && call.inputs.size() == 1 && call.extra_outputs.size() == 2);
  const auto length = std::ssize(call.inputs[0]) / item_bytes(DType::int32);
  require_of_call(length <= INT32_MAX);
  const auto column = [&](Bytes buffer) {
    return reinterpret_cast<std::uint32_t*>(sized(buffer, {length}, DType::int32));
  };
  return {.parts = static_cast<std::uint32_t>(parts),
          .length = static_cast<std::uint32_t>(length),
          .input = column(call.inputs[0]),
          .order = column(call.output),
          .places = column(call.extra_outputs[0]),
          .counts = reinterpret_cast<std::int64_t*>(sized(call.extra_outputs[1], {parts}, DType::int64)),
          .scratch = reinterpret_cast<std::uint32_t*>(call.scratch.data())};
}

void partition_on_cpu(Device& /*device*/, const Partitioning& partition) {
  std::fill_n(partition.scratch, partition.parts * cpu_spans, 0);
  for_each_counter(partition, [](std::uint32_t /*position*/, std::uint32_t& counter) { ++counter; });
  auto* counter = partition.scratch;
  for (std::uint32_t part = 0, place = 0; part < partition.parts; ++part) {
    const auto first = place;
    for (std::uint32_t span = 0; span < cpu_spans; ++span) place += std::exchange(*counter++, place);
    partition.counts[part] = place - first;
  }
  for_each_counter(partition,
                   [order = partition.order, places = partition.places](std::uint32_t position, std::uint32_t& next) {
                     const auto place = next++;
                     order[place] = position;
                     places[position] = place;
                   });
}

std::int64_t partition_scratch_on_cpu(const Routine& /*routine*/, std::span<const std::int64_t> arguments) {
  return parts_in(arguments) * cpu_spans * item_bytes(DType::int32);
}

// A total for each digit, and a count for each digit in each span.
std::int64_t partition_scratch_on_gpu(const Routine& /*routine*/, std::span<const std::int64_t> arguments) {
  const auto digits = std::min<std::int64_t>(parts_in(arguments), partition_digits);
  return (partition_digits + digits * partition_spans) * item_bytes(DType::int32);
}

}  // namespace shoal
