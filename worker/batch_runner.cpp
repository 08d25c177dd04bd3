#include "worker/batch_runner.hpp"

#include "device/routines.hpp"

#include <map>

namespace shoal {

void run_batch(Device& device, const Batch& batch) {
  const auto& part = batch.plan->part;
  std::map<std::uint32_t, Kernel> kernels;
  std::vector<Launch> launches;
  std::vector<ViewType> types;
  std::pair<std::uint32_t, std::uint32_t> current;
  for (const auto& call : batch.calls) {
    const auto& node = part.nodes[call.node];
    if (const std::pair group(call.wave, node.item); launches.empty() || group != current) {
      current = group;
      const auto [kernel, is_new] = kernels.try_emplace(node.item);
      if (is_new) kernel->second = decode_kernel(part.kernels[node.item]);
      types = view_types(kernel->second);
      launches.push_back({&kernel->second});
    }
    const auto inputs = std::span(batch.inputs).subspan(call.first_input, node.input_count);
    const auto* kernel = launches.back().kernel;
    if (const auto* routine = std::get_if<Routine>(kernel)) {
      device.run(std::span(launches).first(launches.size() - 1));
      launches.clear();
      run_routine(device, *routine, {part.arguments_of(call.node), call.output, inputs});
    } else {
      bind_pieces(part.arguments_of(call.node), types, call.output, inputs, launches.back().pieces);
    }
  }
  device.run(launches);
}

}  // namespace shoal
