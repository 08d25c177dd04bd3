#pragma once

#include "device/device.hpp"
#include "worker/graphs/batch_runner.hpp"

namespace shoal {

// Starts the user's block functions of one batch on the device's stream.
class BlockRunner {
 public:
  BlockRunner(Device& device, const Batch& batch, const BatchContext& context)
      : device_(device), batch_(batch), context_(context) {}

  // Throws if the task's blocks do not fit its buffers, or as Plugins::call does.
  void run(const BlockCall& call, std::span<const std::int64_t> arguments, std::span<const Bytes> inputs, Bytes output,
           std::span<const Bytes> extra_outputs);

 private:
  void* lend_scratch(std::int64_t size_bytes);

  Device& device_;
  const Batch& batch_;
  const BatchContext& context_;
  // The stream runs the calls in order, so each may use the scratch of those before it.
  std::vector<Bytes> scratch_;
  std::size_t lent_ = 0;  // the first so many are the current call's
};

}  // namespace shoal
