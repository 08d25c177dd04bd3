#include "worker/batch_runner.hpp"

#include "core/kernel_name.hpp"
#include "device/cuda/nvtx.hpp"
#include "device/routines.hpp"
#include "worker/batch_timer.hpp"
#include "worker/block_runner.hpp"

#include <map>
#include <utility>

namespace shoal {

void run_batch(Device& device, const Batch& batch, const BatchContext& context) try {
  const auto& part = batch.plan->part;
  BlockRunner blocks(device, context);
  std::map<std::uint32_t, Kernel> kernels;
  std::vector<Launch> launches;
  std::vector<ViewType> types;
  std::optional<std::pair<std::uint32_t, std::uint32_t>> current;
  std::optional<NvtxRange> range;
  for (const auto& call : batch.calls) {
    if (batch.must_stop()) fail(Errc::cancelled, "the computation has stopped");
    const auto& node = part.nodes[call.node];
    if (const std::pair group(call.wave, node.item); launches.empty() || group != current) {
      const auto [kernel, is_new] = kernels.try_emplace(node.item);
      if (is_new) kernel->second = decode_kernel(part.kernels[node.item]);
      types = view_types(kernel->second);
      if (std::exchange(current, group) != group && context.timer != nullptr) {
        device.run(std::exchange(launches, {}));
        auto name = name_of(kernel->second);
        range.emplace(name);
        context.timer->begin(device, std::move(name));
      }
      launches.push_back({&kernel->second});
    }
    if (context.timer != nullptr) context.timer->count_task(std::ssize(call.output));
    const auto inputs = std::span(batch.inputs).subspan(call.first_input, node.input_count);
    const auto* kernel = launches.back().kernel;
    const auto arguments = part.arguments_of(call.node);
    if (!types.empty()) {
      bind_pieces(arguments, types, call.output, inputs, launches.back().pieces);
      continue;
    }
    device.run(std::span(launches).first(launches.size() - 1));
    launches.clear();
    if (const auto* routine = std::get_if<Routine>(kernel)) {
      run_routine(device, *routine, {arguments, call.output, inputs});
    } else {
      blocks.run(std::get<BlockCall>(*kernel), arguments, call.output, inputs);
    }
  }
  device.run(launches);
  if (context.timer != nullptr) context.timer->end();
} catch (...) {
  *batch.stopped = true;
  throw;
}

}  // namespace shoal
