#include "routines/hash/hash.hpp"

#include "routines/base/routine_call.hpp"

namespace shoal {
namespace {

HashKeys keys_in(Bytes chunk, DType dtype) {
  require_of_call(dtype == DType::int32 || dtype == DType::int64);
  const auto count = std::ssize(chunk) / item_bytes(dtype);
  return {sized(chunk, {count}, dtype), count, dtype == DType::int64};
}

HashSlots table_in(Bytes chunk, std::int64_t rows) {
  const auto words = hash_table_words(rows);
  return {reinterpret_cast<HashSlots::Slot*>(sized(chunk, {words}, DType::int64)),
          static_cast<std::uint64_t>(words / 2 - 1)};
}

}  // namespace

HashBuild check_hash_build(const RoutineCall& call) {
  const auto [has_payloads, first_payload, is_falling] = arguments_of<3>(call.arguments);
  require_of_call(has_payloads <= 1 && is_falling <= 1 && call.extra_outputs.size() == 1);
  require_of_call(has_payloads == 0 || call.inputs.size() % 2 == 0);
  const auto chunks = call.inputs.size() / (has_payloads + 1);
  const std::int64_t step = is_falling != 0 ? -1 : 1;
  HashBuild build{};
  std::int64_t rows = 0;
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
    const auto keys = keys_in(call.inputs[chunk], call.routine.dtype);
    const auto* payloads = has_payloads != 0 ? sized(call.inputs[chunks + chunk], {keys.count}, DType::int64) : nullptr;
    if (keys.count == 0) continue;
    build.chunks.push_back({keys, reinterpret_cast<const std::int64_t*>(payloads), first_payload + rows * step, step});
    rows += keys.count;
  }
  build.table = table_in(call.output, rows);
  build.has_repeats = reinterpret_cast<bool*>(sized(call.extra_outputs[0], {}, DType::boolean));
  return build;
}

HashFind check_hash_find(const RoutineCall& call) {
  require_of_call(call.arguments.empty() && call.inputs.size() == 2);
  const auto spare_words = std::ssize(call.inputs[0]) / item_bytes(DType::int64) - hash_table_words(0);
  require_of_call(spare_words >= 0);
  const auto keys = keys_in(call.inputs[1], call.routine.dtype);
  return {table_in(call.inputs[0], spare_words / (hash_table_words(1) - hash_table_words(0))), keys,
          reinterpret_cast<std::uint64_t*>(sized(call.output, {keys.count}, DType::int64))};
}

}  // namespace shoal
