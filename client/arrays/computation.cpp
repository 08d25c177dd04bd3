#include "client/arrays/computation.hpp"

#include "client/arrays/persisted.hpp"
#include "client/session.hpp"
#include "core/base/byte_size.hpp"
#include "core/ir/dtype_table.hpp"
#include "core/os/process_limits.hpp"
#include "core/os/system.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace shoal {
namespace {

std::int64_t size_bytes(const Expression& array) { return product(array.shape()) * item_bytes(array.dtype); }

Dims packed_offsets(const Expression& array) {
  Dims offsets{0};
  for (std::int64_t chunk = 0, count = chunk_count(array.grid); chunk < count; ++chunk) {
    offsets.push_back(offsets.back() + product(chunk_box(array.grid, chunk).shape) * item_bytes(array.dtype));
  }
  return offsets;
}

}  // namespace

void require_room_for(const Arrays& fetch) {
  std::int64_t bytes = 0;
  for (const auto& array : fetch) {
    bytes += size_bytes(*expression_of(array));
    if (bytes <= physical_memory_bytes()) continue;
    fail(Errc::out_of_memory,
         "a result of {} does not fit this machine's {} of memory{}; persist it, or reduce it first",
         format_bytes(bytes), format_bytes(physical_memory_bytes()),
         container_memory_bytes() ? ", which is the container's limit" : "");
  }
}

Computation::Computation(detail::Session& session, const Arrays& keep, const Arrays& fetch,
                         const ComputeOptions& options, PackedTarget target)
    : target_(std::move(target)) {
  timeout = options.timeout;
  shows_progress_ = options.progress;
  priority_ = options.priority;
  if (!target_.memory) require_room_for(fetch);
  std::vector<Expr> expressions;
  for (const auto* arrays : {&keep, &fetch})
    std::ranges::transform(*arrays, std::back_inserter(expressions), expression_of);
  const auto asked_for = expressions.size();
  const auto guards = guards_under(expressions);
  for (const auto& guard : guards) expressions.push_back(guard.violated);
  std::vector<Fate> fates(keep.size(), options.placement == Placement::contiguous ? Fate::keep_contiguous : Fate::keep);
  fates.resize(expressions.size(), Fate::fetch);
  lowered_ = lower(expressions, fates, session.cluster(), &session.outlines(), session.capacity());

  std::uint32_t outputs = 0;
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    const auto& array = *expressions[i];
    auto& root = roots_.emplace_back(Root{array.dtype, array.grid, outputs});
    outputs += static_cast<std::uint32_t>(chunk_count(array.grid));
    if (i >= asked_for) root.complaint = guards[i - asked_for].message;
    if (fates[i] != Fate::fetch) continue;
    const bool packed = target_.memory && !root.complaint;
    if (!packed) root.shared = session.results().allocate(size_bytes(array));
    root.values = root.shared ? root.shared->memory() : packed ? target_.memory : allocate_host(size_bytes(array));
    if (packed) root.packed_offsets = packed_offsets(array);
  }

  gpu = target_.gpu;
  for (const auto& source : lowered_.upload_sources) gpu = gpu ? gpu : source.gpu;
  for (auto& owner : lowered_.stored_owners) {
    const auto& input = persisted(owner);
    // Only one link keeps its messages in order. The graph could overtake the making of an input on another link, and
    // that input's release could overtake the graph, so such an input stays in lowered_ until the call ends.
    const bool same_link = input.mailbox == session.reaching(gpu).mailbox();
    if (input.made.valid()) {
      if (!same_link) input.made.wait();
      inputs_made_.push_back(input.made);
    }
    if (same_link) held_until_posted.push_back(std::move(owner));
  }
}

void Computation::start(detail::Session& session) {
  if (!lowered_.uploads.empty()) {
    Uploads::Values values{.chunks = std::move(lowered_.uploads), .is_on_gpu = std::move(lowered_.upload_is_on_gpu)};
    for (const auto& source : lowered_.upload_sources) values.owners.push_back(source.memory);
    session.uploads().add(request, std::move(values));
  }
  if (shows_progress_) progress_.emplace(session, request, lowered_.graph);
  session.tell_scheduler(msg::Submit{request, std::move(lowered_.graph), priority_});
}

void Computation::ending(bool succeeded) {
  if (progress_) progress_->end(succeeded);
  if (target_.reusable) *target_.reusable = succeeded && !lost_a_fetch_;
}

// An input that start_persist failed to make is merely missing on the cluster.
std::exception_ptr Computation::explain(std::exception_ptr error) const {
  for (const auto& made : inputs_made_) {
    try {
      if (made.wait_for(std::chrono::seconds(0)) == std::future_status::ready) made.get();
    } catch (const std::exception&) {
      return std::current_exception();
    }
  }
  return error;
}

void Computation::receive(detail::Session& session, LinkId /*link*/, Message message) {
  if (auto* placed = std::get_if<msg::Placed>(&message); placed != nullptr && !placed->deliveries.empty()) {
    collection_.placed(placed->run, std::move(placed->deliveries));
    fetch_more(session);
  } else if (const auto* progress = monitor_body<monitor::Progress>(message); progress != nullptr && progress_) {
    progress_->update(*progress);
  } else if (std::holds_alternative<msg::Finished>(message)) {
    collection_.finished_on_cluster();
    finish_if_complete(session);
  }
}

void Computation::fetch_more(detail::Session& session) {
  try {
    while (const auto* delivery = collection_.next()) fetch(session, *delivery);
  } catch (const Error& error) {
    session.fail(request, error);
  }
}

void Computation::fetch(detail::Session& session, const msg::Delivery& delivery) {
  const auto& root = *std::prev(std::ranges::upper_bound(roots_, delivery.output, {}, &Root::first_output));
  const auto shape = shape_of(root.grid);
  const auto item = item_bytes(root.dtype);
  const auto chunk = delivery.output - root.first_output;
  const auto box = chunk_box(root.grid, chunk);
  const auto bytes = product(box.shape) * item;
  const bool to_target = !root.packed_offsets.empty();
  const auto destination = to_target && target_.gpu ? msg::Destination::client_gpu : msg::Destination::client_host;
  const auto offset = to_target ? root.packed_offsets[chunk] / item : contiguous_offset(shape, box);
  const auto packed = offset ? nullptr : allocate_host(bytes);

  const auto rows = root.shared ? root.shared->offer(shape, box, item) : std::nullopt;
  const auto run = collection_.run();
  const auto link = session.peers().link_to(delivery.worker);
  collection_.began_next(bytes);
  const auto arrived = [=, this, &session, &root, shared = root.shared,
                        self = shared_from_this()](TransferOutcome outcome) {
    const bool is_here = outcome == TransferOutcome::done || outcome == TransferOutcome::written;
    if (shared && (is_here || outcome == TransferOutcome::missing)) shared->offer_answered();
    session.network().hold_back(packed ? packed : root.values, outcome);
    if (!session.pending(request)) return;
    lost_a_fetch_ = lost_a_fetch_ || !is_here;
    const bool counts = collection_.ended(run, bytes, is_here);
    if (counts && outcome == TransferOutcome::done && packed) {
      for_each_run(shape, box, item, [&](auto to, auto from, auto count) {
        std::memcpy(root.values.get() + to, packed.get() + from, count);
      });
    }
    // After Missing the scheduler knows what went wrong.
    if (counts && !is_here && outcome != TransferOutcome::missing) {
      const auto why = session.network().why_lost(link);
      const auto error =
          make_error(Errc::connection_lost, "the client lost its connection to {} while fetching a result{}{}",
                     session.peers().name(delivery.worker), why.empty() ? "" : ": ", why);
      session.tell_scheduler(msg::RunFailed{run, error, msg::RetryReason::link});
    }
    fetch_more(session);
    finish_if_complete(session);
  };
  session.network().fetch(link, {run, delivery.export_index, session.next_request(), destination, rows},
                          {offset ? root.values.get() + *offset * item : packed.get(), static_cast<std::size_t>(bytes)},
                          arrived);
}

void Computation::finish_if_complete(detail::Session& session) {
  if (!session.pending(request) || !collection_.complete()) return;
  if (collection_.owes_receipt()) session.tell_scheduler(msg::Received{request});
  for (const auto& root : roots_) {
    if (root.complaint && *root.values != std::byte{0})
      return session.fail(request, {Errc::invalid_argument, *root.complaint});
  }
  for (auto& root : std::exchange(roots_, {})) {
    if (root.shared) root.values = root.shared->settle(product(shape_of(root.grid)) * item_bytes(root.dtype));
    if (root.values && !root.complaint && !target_.memory) {
      result.values.push_back(detail::Access::host_array({shape_of(root.grid), root.dtype, std::move(root.values)}));
    } else if (!root.values && owns_kept_) {
      const ChunkRange chunks{request, root.first_output, static_cast<std::uint64_t>(chunk_count(root.grid))};
      result.kept.push_back(
          persisted_array(session.mailbox(), session.cluster(), root.dtype, std::move(root.grid), chunks));
    }
  }
  session.finish(request);
}

}  // namespace shoal
