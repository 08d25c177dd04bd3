#include "client/computation.hpp"

#include "array/box_copy.hpp"
#include "client/session.hpp"
#include "core/byte_size.hpp"
#include "core/dtype_table.hpp"
#include "core/system.hpp"

#include <algorithm>
#include <utility>

namespace shoal {
namespace {

// Chunks on their way in need buffers, here and on a GPU worker.
constexpr std::int64_t max_bytes_in_flight = 64 << 20;
constexpr std::size_t min_fetches_in_flight = 2;
constexpr std::size_t max_fetches_in_flight = 256;

std::int64_t size_bytes(const Expression& array) { return product(array.shape()) * item_bytes(array.dtype); }

Array persisted(detail::Session& session, const Expression& array, ChunkRange chunks) {
  const std::shared_ptr<const void> owner(nullptr, [mailbox = session.mailbox(), chunks](const void*) {
    mailbox->post([chunks](detail::Session& open) { open.tell_scheduler(msg::Release{chunks}); });
  });
  return array_of(make_expression(expr::Stored{session.cluster(), chunks, owner}, array.dtype, array.grid));
}

}  // namespace

Computation::Computation(detail::Session& session, const std::vector<Array>& keep, const std::vector<Array>& fetch,
                         const ComputeOptions& options) {
  timeout = options.timeout;
  std::vector<Expr> expressions;
  std::vector<Fate> fates(keep.size(), options.placement == Placement::contiguous ? Fate::keep_contiguous : Fate::keep);
  fates.resize(keep.size() + fetch.size(), Fate::fetch);
  expressions.reserve(fates.size());
  for (const auto& array : keep) expressions.push_back(expression_of(array));
  std::int64_t fetched_bytes = 0;
  for (const auto& array : fetch) {
    fetched_bytes += size_bytes(*expressions.emplace_back(expression_of(array)));
    if (fetched_bytes <= physical_memory_bytes()) continue;
    fail(Errc::out_of_memory, "a result of {} does not fit this machine's {} of memory; persist it, or reduce it first",
         format_bytes(fetched_bytes), format_bytes(physical_memory_bytes()));
  }
  lowered_ = lower(expressions, fates, session.cluster());

  std::uint32_t outputs = 0;
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    const auto& array = *expressions[i];
    roots_.push_back({expressions[i], outputs, fates[i] == Fate::fetch ? allocate_host(size_bytes(array)) : nullptr});
    outputs += static_cast<std::uint32_t>(chunk_count(array.grid));
  }
}

void Computation::start(detail::Session& session) {
  session.tell_scheduler(msg::Submit{request, std::move(lowered_.graph)});
}

void Computation::receive(detail::Session& session, LinkId link, Message message) {
  if (auto* placed = std::get_if<msg::Placed>(&message)) {
    placed_ = std::move(*placed);
    if (!placed_.upload_to.empty()) session.route(placed_.run, request);
    for (const auto worker : placed_.upload_to) {
      workers_.insert(worker);
      const auto link_to_worker = session.peers().link_to(worker);
      if (link_to_worker == 0) {
        return session.fail(request, make_error(Errc::connection_lost, "cannot reach {}", session.peers().name(worker)));
      }
      session.network().send(link_to_worker, msg::Offer{placed_.run});
    }
    fetch_more(session);
  } else if (const auto* asked = std::get_if<msg::Fetch>(&message)) {
    if (asked->item >= lowered_.uploads.size()) return session.network().send(link, msg::Missing{asked->transfer});
    session.network().send_chunk(link, asked->transfer, lowered_.uploads[asked->item],
                                 [keep_values = shared_from_this()](TransferOutcome) {});
  } else if (std::holds_alternative<msg::Finished>(message)) {
    finished_ = true;
    finish_if_complete(session);
  }
}

void Computation::fetch_more(detail::Session& session) {
  try {
    while (next_delivery_ < placed_.deliveries.size() && fetches_in_flight_ < max_fetches_in_flight &&
           (fetches_in_flight_ < min_fetches_in_flight || bytes_in_flight_ < max_bytes_in_flight)) {
      fetch(session, placed_.deliveries[next_delivery_++]);
    }
  } catch (const Error& error) {
    session.fail(request, error);
  }
}

void Computation::fetch(detail::Session& session, const msg::Delivery& delivery) {
  const auto& root = *std::prev(std::ranges::upper_bound(roots_, delivery.output, {}, &Root::first_output));
  const auto shape = root.expression->shape();
  const auto item = item_bytes(root.expression->dtype);
  const auto box = chunk_box(root.expression->grid, delivery.output - root.first_output);
  const auto bytes = product(box.shape) * item;
  const auto offset = contiguous_offset(shape, box);
  const auto packed = offset ? nullptr : allocate_host(bytes);

  workers_.insert(delivery.worker);
  ++fetches_in_flight_;
  bytes_in_flight_ += bytes;
  const auto arrived = [=, this, &session, &root, self = shared_from_this()](TransferOutcome outcome) {
    // After Missing the scheduler says what went wrong.
    if (!session.pending(request) || outcome == TransferOutcome::missing) return;
    if (outcome != TransferOutcome::done) {
      return session.fail(request,
                          make_error(Errc::connection_lost, "lost the connection to {} while fetching a result",
                                     session.peers().name(delivery.worker)));
    }
    if (packed) unpack_box(packed.get(), shape, box, item, root.values.get());
    --fetches_in_flight_;
    bytes_in_flight_ -= bytes;
    fetch_more(session);
    finish_if_complete(session);
  };
  session.network().fetch(
      session.peers().link_to(delivery.worker), {placed_.run, delivery.export_index, session.next_request(), true},
      {offset ? root.values.get() + *offset * item : packed.get(), static_cast<std::size_t>(bytes)}, arrived);
}

void Computation::finish_if_complete(detail::Session& session) {
  if (!finished_ || fetches_in_flight_ > 0 || next_delivery_ < placed_.deliveries.size()) return;
  for (auto& [array, first_output, values] : std::exchange(roots_, {})) {
    if (values) {
      result.values.push_back(detail::Access::host_array({array->shape(), array->dtype, std::move(values)}));
    } else {
      const auto count = static_cast<std::uint64_t>(chunk_count(array->grid));
      result.kept.push_back(persisted(session, *array, {request, first_output, count}));
    }
  }
  session.finish(request);
}

}  // namespace shoal
