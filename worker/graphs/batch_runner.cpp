#include "worker/graphs/batch_runner.hpp"

#include "core/ir/kernel_name.hpp"
#include "core/ir/piece_binder.hpp"
#include "core/ir/time_cost.hpp"
#include "core/os/awaited.hpp"
#include "core/os/running_time.hpp"
#include "device/cuda/nvtx.hpp"
#include "routines/table.hpp"
#include "worker/graphs/batch_timer.hpp"
#include "worker/graphs/block_runner.hpp"
#include "worker/graphs/mirror_task.hpp"

#include <algorithm>
#include <map>

namespace shoal {
namespace {

// The device starts on this many pieces, which fill about one launch, while the next are bound.
constexpr std::size_t pieces_per_start = 96;

// The calls of one kernel in one wave.
using Group = std::span<const Batch::Call>;

class BatchRunner {
 public:
  BatchRunner(Device& device, const Batch& batch, const BatchContext& context)
      : device_(device),
        batch_(batch),
        part_(batch.plan->part),
        timer_(context.timer),
        timed_blocks_(context.timed_blocks),
        blocks_(device, batch, context),
        is_eager_(timer_ == nullptr) {}

  void run() {
    for (Group rest = batch_.calls; !rest.empty();) {
      const auto item = part_.nodes()[rest[0].node].item;
      const Group group(rest.begin(), std::ranges::find_if(rest, [&](const auto& call) {
                          return call.wave != rest[0].wave || part_.nodes()[call.node].item != item;
                        }));
      rest = rest.subspan(group.size());
      const auto [kernel, is_new] = kernels_.try_emplace(item);
      if (is_new) kernel->second = decode_kernel(part_.kernels[item]);
      if (std::holds_alternative<Routine>(kernel->second) || std::holds_alternative<BlockCall>(kernel->second)) {
        start_bound();
        run_each(kernel->second, group);
      } else {
        bind(kernel->second, group);
      }
    }
    // Only now is every reader of these launches among them.
    device_.fuse_draws(launches_);
    start_bound();
    if (timer_ != nullptr) timer_->end();
  }

 private:
  std::span<const Bytes> inputs_to_start(const Batch::Call& call) const {
    if (batch_.must_stop()) fail(Errc::cancelled, "the computation has stopped");
    return batch_.inputs_of(call);
  }

  void bind(const Kernel& kernel, Group group) {
    PieceBinder binder(kernel);
    auto& launch = launches_.emplace_back(Launch{&kernel});
    launch.is_temporary = std::holds_alternative<Draw>(kernel) && is_only_read_here(group);
    // After a launch that has to wait they all do, so that their kernels are compiled side by side.
    is_eager_ = is_eager_ && !launch.is_temporary;
    launch.pieces.reserve(is_eager_ ? std::min(group.size(), pieces_per_start + 1) : group.size());
    for (const auto& call : group) {
      binder.bind(part_.arguments_of(call.node), {call.output, inputs_to_start(call), batch_.extra_outputs_of(call)},
                  launch.pieces);
      const bool is_full = launch.pieces.size() >= pieces_per_start && !mirror_ahead(part_, call.node);
      if (!is_eager_ || (!is_full && &call != &group.back())) continue;
      is_eager_ = device_.run_at_once(launch);
      if (is_eager_) launch.pieces.clear();
    }
    if (is_eager_) {
      launches_.pop_back();
    } else {
      groups_.push_back(group);
    }
  }

  bool is_only_read_here(Group group) {
    if (reads_.empty()) {
      for (const auto& call : batch_.calls) std::ranges::copy(part_.inputs_of(call.node), std::back_inserter(reads_));
      std::ranges::sort(reads_);
    }
    return !reads_.empty() && std::ranges::all_of(group, [&](const auto& call) {
      return std::ranges::equal_range(reads_, call.node).size() == call.uses;
    });
  }

  void start_bound() {
    if (timer_ == nullptr) device_.run(launches_);
    for (std::size_t i = 0; timer_ != nullptr && i < launches_.size(); ++i) {
      begin_span(*launches_[i].kernel, groups_[i]);
      device_.run({&launches_[i], 1});
    }
    launches_.clear();
    groups_.clear();
  }

  void run_each(const Kernel& kernel, Group group) {
    if (timer_ != nullptr) begin_span(kernel, group);
    for (const auto& call : group) {
      const auto inputs = inputs_to_start(call);
      const auto arguments = part_.arguments_of(call.node);
      const auto extra_outputs = batch_.extra_outputs_of(call);
      if (const auto* routine = std::get_if<Routine>(&kernel)) {
        // A routine that waits for an object store gives up when its graph does.
        const Supervisor supervisor([this] { return batch_.must_stop(); });
        run_routine(device_, {*routine, arguments, inputs, call.output, extra_outputs, call.scratch});
      } else {
        const auto& function = std::get<BlockCall>(kernel);
        const auto lap = timed_blocks_ != nullptr ? device_.start_lap() : nullptr;
        const auto running = lap ? std::optional(RunningTime()) : std::nullopt;
        blocks_.run(function, arguments, inputs, call.output, extra_outputs);
        if (!lap) continue;
        lap->stop();
        const auto key = function_key(function);
        timed_blocks_->push_back(
            {{key, block_key(key, arguments), block_bytes(part_, call.node)}, lap, running->ns_unless_slept()});
      }
    }
  }

  void begin_span(const Kernel& kernel, Group group) {
    auto name = name_of(kernel);
    range_.emplace(name);
    timer_->begin(device_, std::move(name));
    for (const auto& call : group) {
      auto output_bytes = std::ssize(call.output);
      for (const auto extra : batch_.extra_outputs_of(call)) output_bytes += std::ssize(extra);
      timer_->count_task(output_bytes);
    }
  }

  Device& device_;
  const Batch& batch_;
  const Graph& part_;
  BatchTimer* timer_;
  std::vector<TimedBlock>* timed_blocks_;
  BlockRunner blocks_;
  bool is_eager_;
  std::map<std::uint32_t, Kernel> kernels_;
  std::vector<Launch> launches_;  // bound, and yet to start
  std::vector<Group> groups_;     // of each
  std::vector<NodeId> reads_;     // every input of the batch, sorted once a draw needs them
  std::optional<NvtxRange> range_;
};

}  // namespace

BlockCost TimedBlock::measured(DeviceKind device) const {
  const auto [start_ns, end_ns] = lap->times();
  // On a busy machine, the wait for a core would pass for the cost of the block.
  const auto ns = device == DeviceKind::cpu && running_ns ? *running_ns : end_ns - start_ns;
  return {cost.function, cost.block, cost.size_bytes, cost_of_time(std::chrono::nanoseconds(ns), device)};
}

void run_batch(Device& device, const Batch& batch, const BatchContext& context) try {
  BatchRunner(device, batch, context).run();
} catch (...) {
  *batch.stopped = true;
  throw;
}

}  // namespace shoal
