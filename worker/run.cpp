#include "worker/run.hpp"

namespace shoal {
namespace {

// Open nodes are searched for work that can start, so their number is bounded.
constexpr std::size_t max_open_nodes = 4096;

}  // namespace

Run::Run(std::shared_ptr<const Plan> plan, std::vector<ChunkRef> chunks)
    : plan_(std::move(plan)),
      chunks_(std::move(chunks)),
      uses_left_(chunks_.size(), 1),
      exports_(plan_->exports.size()),
      exports_left_(exports_.size()) {
  for (const auto input : plan_->part.inputs) ++uses_left_[input];
  for (const auto& entry : plan_->exports) ++uses_left_[entry.node];

  // Exports and kept chunks count as staying to the end. The cap keeps the sums from overflowing.
  constexpr std::int64_t beyond_any_memory = std::int64_t{1} << 40;
  const auto own_bytes = [&](NodeId id) {
    return node(id).source == Source::stored ? 0
                                             : ExtentPool::rounded(std::min(node(id).size_bytes, beyond_any_memory));
  };
  auto uses = uses_left_;
  for (const auto& keep : plan_->keeps) ++uses[keep.node];
  std::int64_t alive = 0;
  for (NodeId id = 0; id < chunks_.size(); ++id) {
    total_bytes_ += own_bytes(id);
    serial_peak_bytes_ = std::max(serial_peak_bytes_, alive += own_bytes(id));
    for (const auto input : plan_->part.inputs_of(id)) alive -= --uses[input] == 0 ? own_bytes(input) : 0;
    --uses[id];
  }
}

std::optional<NodeId> Run::next_to_open(std::int64_t window_bytes) {
  if (next_node_ == chunks_.size()) return {};
  for (; due_end_ < exports_.size() && plan_->exports[due_end_].priority < plan_->priorities[next_node_]; ++due_end_) {
    if (exports_[due_end_] == ExportState::sent) continue;
    ++overdue_exports_;
    overdue_bytes_ += export_bytes(due_end_);
  }
  if (open_nodes_ >= max_open_nodes || open_bytes_ >= window_bytes || overdue_bytes_ >= window_bytes) return {};
  return next_node_;
}

void Run::open_next() {
  ++open_nodes_;
  open_bytes_ += weight(next_node_++);
}

void Run::close(NodeId id) {
  --open_nodes_;
  open_bytes_ -= weight(id);
  for (const auto input : plan_->part.inputs_of(id)) use_up(input);
  use_up(id);
}

std::int64_t Run::weight(NodeId id) const {
  if (node(id).source == Source::stored) return 0;
  auto bytes = node(id).size_bytes;
  for (const auto input : plan_->part.inputs_of(id)) bytes += node(input).size_bytes;
  return bytes;
}

bool Run::accept(const Ask& ask) {
  const auto index = ask.request.item;
  if (index >= exports_.size() || exports_[index] != ExportState::unasked) return false;
  exports_[index] = ExportState::asked;
  asks.push_back(ask);
  return true;
}

void Run::exported(std::uint32_t index) {
  exports_[index] = ExportState::sent;
  --exports_left_;
  if (index < due_end_) {
    --overdue_exports_;
    overdue_bytes_ -= export_bytes(index);
  }
  use_up(plan_->exports[index].node);
}

void Run::abandon() {
  for (NodeId id = 0; id < chunks_.size(); ++id) {
    if (chunks_[id] && node(id).source != Source::stored && chunks_[id]->state != ChunkState::ready) {
      chunks_[id]->state = ChunkState::failed;
    }
  }
}

void Run::use_up(NodeId id) {
  if (--uses_left_[id] == 0) chunks_[id].reset();
}

std::int64_t Run::export_bytes(std::size_t index) const {
  const auto& source = node(plan_->exports[index].node);
  return source.source == Source::stored ? 0 : source.size_bytes;
}

}  // namespace shoal
