#include "worker/graphs/block_runner.hpp"

#include "core/ir/dtype_table.hpp"
#include "functions/plugins.hpp"
#include "functions/value_piece.hpp"

#include <algorithm>

namespace shoal {
namespace {

void require(bool holds) {
  if (!holds) fail(Errc::invalid_argument, "malformed task: its blocks do not fit its chunks");
}

class BlockTask final : public detail::TaskFrame {
 public:
  BlockTask(const Device& device, const Batch& batch)
      : TaskFrame(device.info().kind), stream_(device.stream()), batch_(batch) {}

  bool stop_requested() const override { return batch_.must_stop(); }
  void* stream() override { return stream_; }

 private:
  void* stream_;
  const Batch& batch_;
};

}  // namespace

void BlockRunner::run(const BlockCall& call, std::span<const std::int64_t> arguments, std::span<const Bytes> inputs,
                      Bytes output, std::span<const Bytes> extra_outputs) {
  require(inputs.size() == call.inputs.size() && 1 + extra_outputs.size() == call.outputs.size());
  detail::BlockFrame frame{.device = device_.info().kind,
                           .stream = device_.stream(),
                           .array_shape = call.array_shape,
                           .scratch = [this](std::int64_t size_bytes) { return lend_scratch(size_bytes); }};
  WordReader reader(arguments);
  const auto next_block = [&](DType dtype, Bytes chunk) {
    auto box = read_box(reader);
    require(product(box.shape) * item_bytes(dtype) <= std::ssize(chunk));
    return frame.block(box, dtype, chunk.data());
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) frame.inputs.push_back(next_block(call.inputs[i], inputs[i]));
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    frame.outputs.push_back(next_block(call.outputs[i], i == 0 ? output : extra_outputs[i - 1]));
  }
  // CUDA refuses a launch over nothing.
  if (output.empty() && std::ranges::all_of(extra_outputs, &Bytes::empty)) return;
  lent_ = 0;
  std::vector<detail::ValuePiece> values;
  values.reserve(call.arguments.size());
  for (const auto& bytes : call.arguments) values.push_back({bytes});
  const BlockTask task(device_, batch_);
  context_.plugins->call(call.function, {values.data(), values.size()}, frame);
  // It may have returned early for that reason, with its outputs unwritten.
  if (task.stop_requested()) fail(Errc::cancelled, "the computation has stopped");
}

void* BlockRunner::lend_scratch(std::int64_t size_bytes) {
  const auto waste = [&](Bytes spare) { return std::pair(std::ssize(spare) < size_bytes, spare.size()); };
  auto best =
      std::ranges::min_element(scratch_.begin() + static_cast<std::ptrdiff_t>(lent_), scratch_.end(), {}, waste);
  if (best == scratch_.end() || std::ssize(*best) < size_bytes) {
    best = scratch_.insert(scratch_.end(), context_.scratch(size_bytes));
  }
  std::swap(*best, scratch_[lent_]);
  return scratch_[lent_++].data();
}

}  // namespace shoal
