#pragma once

#include "worker/actions.hpp"
#include "worker/chunk.hpp"

namespace shoal {

// How far a worker has come with one plan. A node is open from when its memory is reserved until its chunk is ready.
class Run {
 public:
  struct Ask {
    LinkId link;
    msg::Fetch request;
  };

  // `chunks` has one for each node.
  Run(std::shared_ptr<const Plan> plan, std::vector<ChunkRef> chunks);

  const std::shared_ptr<const Plan>& plan() const { return plan_; }
  const Node& node(NodeId id) const { return plan_->part.nodes[id]; }
  const ChunkRef& chunk(NodeId id) const { return chunks_[id]; }

  // The node to open next, unless too much is open already, or has been waiting for other workers to collect it.
  std::optional<NodeId> next_to_open(std::int64_t window_bytes);
  void open_next();
  void close(NodeId id);
  // The memory that a node keeps busy while it is open.
  std::int64_t weight(NodeId id) const;

  // The most memory that it needs at once, when it may run this far ahead.
  std::int64_t peak_bytes(std::int64_t window_bytes) const {
    return std::min(total_bytes_, serial_peak_bytes_ + window_bytes);
  }

  // False if there is no such export, or it has been asked for before.
  bool accept(const Ask& ask);
  void exported(std::uint32_t index);

  // Whether something that comes before the next node is yet to end, and may then free memory.
  bool awaits_earlier_work() const { return open_nodes_ > 0 || overdue_exports_ > 0; }
  bool finished() const { return next_node_ == chunks_.size() && open_nodes_ == 0 && exports_left_ == 0; }
  // Marks what it will now never make, for the sake of later runs.
  void abandon();

  bool active = false;
  std::vector<NodeId> waiting;  // open nodes that wait for a local chunk
  std::vector<NodeId> unasked_uploads;
  std::vector<Ask> asks;  // not yet answered
  std::optional<LinkId> client;

 private:
  enum class ExportState : std::uint8_t { unasked, asked, sent };

  void use_up(NodeId id);
  std::int64_t export_bytes(std::size_t index) const;

  std::shared_ptr<const Plan> plan_;
  std::vector<ChunkRef> chunks_;  // null after their last use
  std::vector<std::uint32_t> uses_left_;
  std::int64_t total_bytes_ = 0;
  std::int64_t serial_peak_bytes_ = 0;
  NodeId next_node_ = 0;
  std::size_t open_nodes_ = 0;
  std::int64_t open_bytes_ = 0;
  std::vector<ExportState> exports_;
  std::size_t exports_left_;
  // An export is overdue while it is unsent and its consumer comes before the next node.
  std::size_t due_end_ = 0;
  std::size_t overdue_exports_ = 0;
  std::int64_t overdue_bytes_ = 0;
};

}  // namespace shoal
