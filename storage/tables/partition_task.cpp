#include "storage/tables/partition_task.hpp"

#include "core/ir/dtype_table.hpp"
#include "device/device.hpp"

namespace shoal {
namespace {

constexpr std::int64_t staged_alignment = 64;

}  // namespace

void read_partition(Device& device, const RoutineCall& call, DecodePartition decode) {
  WordReader arguments(call.arguments);
  const auto rows = static_cast<std::int64_t>(arguments.next_up_to(max_elements));
  const auto columns = arguments.next_up_to(call.extra_outputs.size() + 1);
  if (rows == 0) return;

  std::vector<Bytes> outputs{call.output};
  outputs.insert(outputs.end(), call.extra_outputs.begin(), call.extra_outputs.end());
  // One buffer for all the outputs, since pinning memory is slow, and a table may have thousands of columns.
  std::vector<std::int64_t> starts{0};
  for (const auto output : outputs)
    starts.push_back(starts.back() + ceil_div(std::ssize(output), staged_alignment) * staged_alignment);
  const auto staged = device.info().kind == DeviceKind::cpu ? HostMemory() : device.allocate_staging(starts.back());
  std::size_t used = 0;
  const auto next_output = [&](DType dtype) {
    require_of_call(used < outputs.size());
    const auto output = used++;
    auto* data = sized(outputs[output], {rows}, dtype);
    return staged ? staged.get() + starts[output] : data;
  };
  std::vector<ColumnTarget> targets;
  while (targets.size() < columns) {
    const auto dtype = static_cast<DType>(arguments.next_up_to(dtype_count - 1));
    const bool has_strings = arguments.next() != 0;
    require_of_call(!has_strings || dtype == DType::int32);
    targets.push_back(
        {dtype, next_output(dtype), arguments.next() != 0 ? next_output(DType::boolean) : nullptr, has_strings});
  }
  require_of_call(used == outputs.size());

  decode(call.routine, call.arguments.subspan(2 + 3 * columns), rows, targets);
  for (const auto& target : targets) {
    if (!target.has_strings) continue;
    for (auto& code : std::span(reinterpret_cast<std::int32_t*>(target.values), rows)) ++code;
  }
  if (!staged) return;
  for (std::size_t output = 0; output < outputs.size(); ++output)
    device.copy(outputs[output].data(), staged.get() + starts[output], std::ssize(outputs[output]));
  device.finish();
}

}  // namespace shoal
