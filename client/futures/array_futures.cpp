#include "client/futures/array_futures.hpp"

#include "array/lower/homes.hpp"
#include "client/arrays/computation.hpp"
#include "client/arrays/persisted.hpp"
#include "client/calling.hpp"
#include "comm/protocol/task_arguments.hpp"
#include "functions/value_piece.hpp"

#include <shoal/from_futures.hpp>

namespace shoal::detail {
namespace {

using tasks::Mode;

// Each piece of an argument is a task and perhaps a transfer, so smaller ones are joined.
constexpr std::int64_t least_piece_elements = 1 << 20;

// Ends once the scheduler has read all that was sent before it. However it ends, it keeps its promise.
class RoundTrip final : public Call {
 public:
  RoundTrip() {
    ended = [](Call&, const std::exception_ptr&) {};
  }
  RoundTrip(const RoundTrip&) = delete;
  RoundTrip& operator=(const RoundTrip&) = delete;
  ~RoundTrip() override { over.set_value(); }

  void start(Session& session) override { session.tell_scheduler(msg::WhoHas{request, {}}); }
  void receive(Session& session, LinkId /*link*/, Message /*message*/) override { session.finish(request); }

  std::promise<void> over;
};

// Its chunks follow each other in the row-major order of the elements.
Grid in_stretches(const Grid& grid, DType dtype, const Capacity& capacity) {
  const auto fitting = static_cast<std::int64_t>(capacity.task_bytes()) / 2 / item_bytes(dtype);
  const auto elements = std::max({largest_chunk(grid), std::min(least_piece_elements, fitting), std::int64_t{1}});
  const auto last_cut = std::find_if(grid.rbegin(), grid.rend(), [](const Cuts& cuts) { return cuts.count() > 1; });
  if (last_cut == grid.rend()) return grid;
  const auto is_thin = [](const Cuts& cuts) { return cuts.longest() <= 1; };
  if (std::all_of(last_cut + 1, grid.rend(), is_thin) && 8 * largest_chunk(grid) >= elements) return grid;

  auto lengths = shape_of(grid);
  for (auto room = elements; auto& length : std::views::reverse(lengths)) {
    const auto whole = std::max<std::int64_t>(length, 1);
    length = std::min(whole, room);
    room = std::max<std::int64_t>(room / whole, 1);
  }
  return make_grid(shape_of(grid), Shape(lengths));
}

// The graph that persists the chunks, the tasks that lend them, and their release go out together.
std::vector<Ticket> lend_chunks(Session& session, const Array& array, bool with_heads) {
  const auto& input = *expression_of(array);
  if (input.has_deferred) return lend_chunks(session, ClusterRuns(session, {}, {}).resolved({array})[0], with_heads);
  auto call = std::make_shared<Computation>(session, Arrays{array}, Arrays{}, ComputeOptions());
  // Only the client sees a guard fail, and another link's messages would not keep their order with these.
  if (input.has_guards || call->gpu) {
    const auto made = wait_on<Computation>(session, {}, Arrays{array}, Arrays{}, ComputeOptions()).kept[0];
    return lend_chunks(session, made, with_heads);
  }
  address(*call, session);
  call->disown();
  call->ended = [](Call&, const std::exception_ptr&) {};
  const auto inputs = std::exchange(call->held_until_posted, {});

  const ChunkRange chunks{call->request, 0, static_cast<std::uint64_t>(chunk_count(input.grid))};
  std::vector<PackedTask> lenders;
  std::map<std::uint64_t, PackedTask> empty_ones;
  for (std::uint64_t index = 0; index < chunks.count; ++index) {
    const ArrayHead head{chunk_box(input.grid, static_cast<std::int64_t>(index)).shape, input.dtype};
    if (head.body_bytes() > 0) {
      lenders.push_back({tasks::ChunkArguments{{chunks.graph, index}, with_heads ? head.encoded() : ""}.pack()});
    } else if (with_heads) {
      empty_ones[index] = {head.encoded()};
    }
  }
  auto& futures = *session.futures();
  auto lent = futures.submit({Mode::lend}, lenders, {}, [call, chunks](Session& open, const auto& send_orders) {
    open.start(call);
    send_orders();
    open.tell_scheduler(msg::Release{chunks});
  });
  if (empty_ones.empty()) return lent;
  std::vector<Ticket> all;
  for (auto next = lent.begin(); all.size() < chunks.count;) {
    const auto empty = empty_ones.find(all.size());
    all.push_back(empty != empty_ones.end() ? futures.submit({Mode::scatter}, {&empty->second, 1})[0] : *next++);
  }
  return all;
}

}  // namespace

std::vector<Ticket> element_futures(Session& session, const Array& array) {
  const auto& input = expression_of(array);
  return lend_chunks(session, array_of(rechunk(input, in_stretches(input->grid, input->dtype, session.capacity()))),
                     false);
}

std::vector<Ticket> chunk_futures(Session& session, const Array& array) { return lend_chunks(session, array, true); }

void write_array_input(ValueWriter& out, const Array& array) {
  const auto& input = expression_of(array);
  out.bytes += ArrayHead{input->shape(), input->dtype}.encoded();
  out.inputs.push_back({out.bytes.size(), input, true});
}

Array from_tickets(const std::vector<Ticket>& futures, const Shape& shape, const ArrayOptions& options) {
  const auto dtype = options.dtype.value_or(DType::float64);
  const bool has_no_chunks = Access::lengths(options.chunks).index() == 0;
  if (has_no_chunks && futures.size() > 1)
    fail(Errc::invalid_argument, "from_futures: give the chunks that the {} futures hold", futures.size());
  auto grid = make_grid(checked_dims(shape), has_no_chunks ? Chunks(-1) : options.chunks);
  if (std::ssize(futures) != chunk_count(grid)) {
    fail(Errc::invalid_argument, "from_futures: {} futures are given, but shape {} in these chunks needs {}",
         futures.size(), to_string(shape), chunk_count(grid));
  }
  auto& owner = *owner_of(futures[0]);
  const auto [mailbox, cluster, request] = owner.address_import();
  msg::Import array{request, {}, homes_of(grid)};
  std::vector<PackedTask> keepers;
  for (std::uint64_t index = 0; index < futures.size(); ++index) {
    const ArrayHead head{chunk_box(grid, static_cast<std::int64_t>(index)).shape, dtype};
    array.chunk_bytes.push_back(head.body_bytes());
    keepers.push_back({tasks::ChunkArguments{{request, index}, head.encoded()}.pack(), {futures[index]}});
  }
  // A call on another link must not overtake these messages.
  const auto trip = std::make_shared<RoundTrip>();
  owner.submit({Mode::keep}, keepers, {}, [array = std::move(array), trip](Session& open, const auto& send_orders) {
    open.tell_scheduler(array);
    send_orders();
    trip->request = open.next_request();
    open.start(trip);
  });
  return persisted_array(mailbox, cluster, dtype, std::move(grid), {request, 0, futures.size()},
                         trip->over.get_future().share());
}

}  // namespace shoal::detail
