// The client writes only metadata. The workers do the rest, each its own chunks.
#include "client/arrays/zarr_files.hpp"

#include "array/api/blocks.hpp"
#include "client/arrays/zarr_layout.hpp"
#include "client/arrays/zarr_sources.hpp"
#include "client/arrays/zarr_turns.hpp"
#include "client/calling.hpp"
#include "storage/base/box_tasks.hpp"
#include "storage/zarr/cell_grid.hpp"
#include "storage/zarr/write_group.hpp"
#include "storage/zarr/write_target.hpp"

#include <algorithm>
#include <cstring>

namespace shoal {
namespace {

struct PlannedWrite {
  std::string place;
  std::unique_ptr<WriteTarget> target;
  bool is_region;
  Dims start;
  Expr values{};          // with a chunk for each task, and null if there is nothing to store
  std::size_t round = 0;  // the graph that it is in
};

void check_region(const ObjectStore& store, const Dims& whole, const Dims& start, const Dims& shape) {
  bool fits = start.size() == whole.size() && shape.size() == whole.size();
  for (std::size_t axis = 0; fits && axis < whole.size(); ++axis) {
    fits = start[axis] >= 0 && start[axis] <= whole[axis] - shape[axis];
  }
  if (fits) return;
  fail(Errc::invalid_argument, "cannot write {:?}: a region of shape {} at {} does not lie within its shape {}",
       store.name_of(""), to_string(shape), to_string(start), to_string(whole));
}

bool is_only_fill(const Expression& values, const ZarrArray& array) {
  const auto* same = (values.as<expr::View>() != nullptr ? *values.inputs[0] : values).as<expr::Constant>();
  if (same == nullptr) return false;
  decltype(array.fill) item{};
  std::memcpy(item.data(), &same->bits, sizeof same->bits);
  return std::ranges::equal(array.fill_item(), std::span(item).first(itemsize(array.dtype)));
}

PlannedWrite plan_write(const ZarrWrite& write) {
  const auto& input = expression_of(write.array);
  const auto& options = write.options;
  const auto store = ObjectStore::open(write.location.string(), options.store);
  PlannedWrite plan{place_of(store->name_of("")), nullptr, options.region_start.has_value(), Dims(input->rank())};
  if (plan.is_region) {
    plan.target = WriteTarget::for_region(store);
    plan.start.assign(options.region_start->begin(), options.region_start->end());
    check_region(*store, plan.target->array().shape, plan.start, input->shape());
  } else {
    plan.target = WriteTarget::for_new_array(store, options.format, options.overwrite, [&](int format) {
      return zarr_layout(input->dtype, input->grid, format, options);
    });
  }
  const auto& array = plan.target->array();
  if (product(input->shape()) == 0 || (!plan.is_region && is_only_fill(*input, array))) return plan;
  auto grid = writing_grid(input->grid, plan.start, array.cell);
  chunk_count(grid);  // throws if there are too many
  plan.values = rechunk(cast(input, array.dtype), std::move(grid));
  return plan;
}

// The plan has values.
TouchedObjects objects_of(const PlannedWrite& plan) {
  return {plan.place, cells_touching({plan.start, plan.values->shape()}, plan.target->array().cell)};
}

bool share_an_object(const PlannedWrite& a, const PlannedWrite& b) {
  return a.values && b.values && objects_of(a).meets(objects_of(b));
}

std::vector<TouchedObjects> objects_of_regions(const std::vector<PlannedWrite>& plans) {
  std::vector<TouchedObjects> regions;
  for (const auto& plan : plans) {
    if (plan.is_region && plan.values) regions.push_back(objects_of(plan));
  }
  return regions;
}

std::vector<PlannedWrite> plan_writes(const std::vector<ZarrWrite>& writes) {
  std::vector<PlannedWrite> plans;
  for (const auto& write : writes) {
    auto plan = plan_write(write);
    for (const auto& earlier : plans) {
      if (earlier.place != plan.place) continue;
      if (!plan.is_region || !earlier.is_region) fail(Errc::invalid_argument, "{:?} is written twice", plan.place);
      if (share_an_object(earlier, plan)) plan.round = std::max(plan.round, earlier.round + 1);
    }
    plans.push_back(std::move(plan));
  }
  return plans;
}

// Those whose values come from an array that is about to be changed in place.
std::vector<PlannedWrite*> readers_of_targets(std::vector<PlannedWrite>& plans, std::uint64_t cluster) {
  std::set<std::string> changed;
  for (const auto& plan : plans) {
    if (plan.target->is_in_place()) changed.insert(plan.place);
  }
  std::vector<PlannedWrite*> readers;
  for (auto& plan : plans) {
    if (changed.empty() || !plan.values) continue;
    const auto read = zarr_places_read_by(plan.values, cluster);
    if (std::ranges::any_of(read, [&](const auto& place) { return changed.contains(place); })) readers.push_back(&plan);
  }
  return readers;
}

// Persists the values of `readers`. It also runs the guards of what is written in place, such as that of an index out
// of range: beside the tasks, a guard would fail only after they had stored meaningless values.
void run_before_changes(FirstRuns& runs, const std::vector<PlannedWrite>& plans,
                        const std::vector<PlannedWrite*>& readers) {
  std::vector<Expr> keep;
  std::vector<Expr> checks;
  std::ranges::transform(readers, std::back_inserter(keep), &PlannedWrite::values);
  for (const auto& plan : plans) {
    if (!plan.values || !plan.target->is_in_place() || std::ranges::count(readers, &plan) > 0) continue;
    for (const auto& guard : guards_under({&plan.values, 1})) {
      checks.push_back(guarded(constant(0, DType::uint8), guard.violated, guard.message));
    }
  }
  if (keep.empty() && checks.empty()) return;
  const auto kept = runs.run(std::move(keep), checks).kept;
  for (std::size_t i = 0; i < readers.size(); ++i) readers[i]->values = kept[i];
}

// An empty chunk for each that is written.
Expr tasks_of(const PlannedWrite& plan, const Routine& routine) {
  const auto& grid = plan.values->grid;
  const auto& cell = plan.target->array().cell;
  const auto task_for = [grid, cell, start = plan.start, size = item_bytes(routine.dtype)](std::int64_t chunk,
                                                                                           const Box&) {
    auto box = chunk_box(grid, chunk);
    for (std::size_t axis = 0; axis < start.size(); ++axis) box.start[axis] += start[axis];
    return expr::BlockTask{{{0, chunk}}, box_arguments(box, cell, {}), 4 * product(box.shape) * size};
  };
  return blocks(routine, DType::uint8, {Cuts(Dims(chunk_count(grid) + 1))}, {plan.values},
                ReplayKey("to_zarr", plan.start, cell), task_for);
}

// Runs a step that waits for stores. Those then stop at the deadline too. The outer Supervisor tells
// them of a cancellation.
void supervise(const std::stop_token& stop, const std::function<bool()>& is_late, const std::function<void()>& step) {
  const auto* outer = Supervisor::current();
  const Supervisor supervisor([&] { return is_late() || (outer != nullptr && outer->wants_stop()); });
  if (stop.stop_requested()) fail(Errc::cancelled, "the call was cancelled");
  step();
}

}  // namespace

void write_zarr_arrays(const Client& client, const std::vector<ZarrWrite>& writes, const std::stop_token& stop) {
  if (writes.empty()) return;
  const auto& options = writes[0].options;
  const auto is_late = [&, start = std::chrono::steady_clock::now()] {
    const auto spent = std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    return options.timeout && spent > *options.timeout;
  };
  const auto session = detail::Connection::of(client).session(stop, options.timeout);
  ClusterRuns runs(*session, stop,
                   {.progress = options.progress, .timeout = options.timeout, .priority = options.priority});
  std::optional<RegionTurn> turn;  // ends only when no task can write any more
  Withdrawals withdrawals;
  std::vector<PlannedWrite> plans;
  std::vector<PlannedWrite*> readers;
  supervise(stop, is_late, [&] {
    plans = plan_writes(writes);
    readers = readers_of_targets(plans, session->cluster());
  });
  run_before_changes(runs, plans, readers);

  std::vector<std::vector<Expr>> rounds(std::ranges::max_element(plans, {}, &PlannedWrite::round)->round + 1);
  if (const auto loss = session->loss()) throw Error(*loss);
  supervise(stop, is_late, [&] {
    turn.emplace(objects_of_regions(plans));
    for (const auto& plan : plans) {
      const auto routine = plan.target->begin(withdrawals);
      if (plan.values) rounds[plan.round].push_back(tasks_of(plan, routine));
    }
  });
  for (auto& tasks : rounds) {
    if (!tasks.empty()) runs.run(std::move(tasks), {});
  }
  supervise(stop, is_late, [&] {
    for (const auto& plan : plans) plan.target->commit();
  });
}

void detail::StorageCalls::to_zarr(const Array& array, const std::filesystem::path& location,
                                   const ZarrOptions& options) const {
  write_zarr_arrays(static_cast<const Client&>(*this), {{array, location, options}});
}

void detail::StorageCalls::begin_to_zarr(const Handler<>& handler, const Caller& client, const Array& array,
                                         const std::filesystem::path& location, const ZarrOptions& options) {
  complete_in_background(
      handler, [=](const std::stop_token& stop) { write_zarr_arrays(*client, {{array, location, options}}, stop); });
}

void write_zarr_group(const std::filesystem::path& location, const ZarrGroupOptions& options) {
  write_group(ObjectStore::open(location.string(), options.store), options.format, options.attributes,
              options.consolidate);
}

}  // namespace shoal
