#include "tests/simulation/simulated_worker.hpp"

#include "tests/simulation/tasks.hpp"

#include <algorithm>

namespace shoal::simulation {
namespace {

const Value& value_of(const SpilledCopy& copy) { return *static_cast<const Value*>(copy.get()); }

constexpr std::byte scribble{0xee};

void scribble_on(Bytes bytes) { std::ranges::fill(bytes, scribble); }

}  // namespace

SimulatedWorker::SimulatedWorker(World& world, Weather& weather, Process& scheduler, const Directory::Lookup& lookup,
                                 std::string address, WorkerLimits limits)
    : world_(world),
      weather_(weather),
      limits_(limits),
      peers_(world, *this, lookup),
      scheduler_(world.connect(*this, scheduler)),
      state_({.address = address, .device = world.one_in(2) ? DeviceKind::cuda : DeviceKind::cpu}, limits,
             simulated_needs) {
  name = std::move(address);
  world_.send(*this, scheduler_, msg::WorkerJoin{state_.info()});
}

void SimulatedWorker::on_message(LinkId link, Message message) {
  if (futures_.received(link, message)) return;
  if (link != scheduler_) return state_.from_peer(link, message);
  if (std::holds_alternative<msg::Dismiss>(message)) return die();
  if (std::holds_alternative<msg::Cancel>(message))
    world_.after(world_.delay(), *this, [this] { state_.leave_blocked_lanes(); });
  if (!peers_.update(message)) state_.from_scheduler(std::move(message));
}

void SimulatedWorker::on_lost(LinkId link) {
  peers_.link_lost(link);
  state_.link_lost(link);
  if (link == scheduler_) die();
}

void SimulatedWorker::die() {
  ++weather_.deaths;
  world_.kill(*this);
  left();
}

void SimulatedWorker::after_event() {
  for (auto& action : state_.advance()) {
    if (const auto* report = std::get_if<TellScheduler>(&action)) {
      if (const auto* failed = std::get_if<msg::RunFailed>(&report->message)) {
        ++weather_.seen[std::array{"failures", "link retries", "displacements",
                                   "scratch retries"}[static_cast<std::size_t>(failed->retry_reason)]];
      }
    }
    std::visit([this](auto& chosen) { carry_out(chosen); }, action);
  }
  if (state_.info().memory.used_bytes > slab_bytes_) throw Violation("more is in use than the slabs hold");
  state_.has_more() ? after_event() : futures_.advance();
}

void SimulatedWorker::check_in_slab(Bytes bytes, bool shared_with_peer) {
  if (bytes.empty()) return;
  const auto after = slabs_.upper_bound(bytes.data());
  if (after == slabs_.begin()) throw Violation("a buffer is in no slab");
  auto& [start, slab] = *std::prev(after);
  if (bytes.data() + bytes.size() > start + slab.size_bytes) throw Violation("a buffer leaves its slab");
  slab.mapped = slab.mapped || (shared_with_peer && state_.info().device == DeviceKind::cuda);
}

void SimulatedWorker::carry_out(const AddSlab& slab) {
  world_.after(world_.delay(), *this, [=, this] {
    if (weather_.crowded_device && slab_bytes_ + slab.size_bytes > limits_.memory_bytes / 2) {
      return state_.slab_added(nullptr, slab.size_bytes);
    }
    expect((slab_bytes_ += slab.size_bytes) <= limits_.memory_bytes, "the slabs are past the limit");
    auto* start = arena_.get() + arena_used_bytes_;
    expect((arena_used_bytes_ += slab.size_bytes) <= arena_bytes, "slabs are replaced without end");
    slabs_[start] = {slab.size_bytes};
    state_.slab_added(start, slab.size_bytes);
  });
}

void SimulatedWorker::carry_out(const FreeSlab& slab) {
  expect(!slabs_.at(slab.start).mapped, "a slab is freed while a peer has it mapped");
  slab_bytes_ -= slabs_.extract(slab.start).mapped().size_bytes;
}

void SimulatedWorker::carry_out(const CloseLinks& /*close*/) {
  // On a full device a merge may be in vain, and each call that cannot fit tries its own.
  if (weather_.crowded_device) ++weather_.broken_links;
  ++weather_.seen["slab merges"];
  for (const auto link : world_.links_of(*this)) {
    if (link != scheduler_) world_.close(*this, link);
  }
  for (auto& [start, slab] : slabs_) slab.mapped = false;
}

SpilledCopy SimulatedWorker::spilled(Value value) {
  ++*copies_;
  return std::shared_ptr<const Value>(new Value(std::move(value)), [copies = copies_](const Value* dropped) {
    --*copies;
    delete dropped;
  });
}

void SimulatedWorker::carry_out(const Spill& spill) {
  ++weather_.seen["spills"];
  world_.after(world_.delay(), *this, [=, this] {
    check_in_slab(spill.chunk);
    if (weather_.failing_disk && world_.one_in(10)) return state_.spill_ended(spill.id, {}, Error(Errc::io, "disk"));
    state_.spill_ended(spill.id, spilled({spill.chunk.begin(), spill.chunk.end()}), {});
  });
}

void SimulatedWorker::carry_out(const Unspill& load) {
  scribble_on(load.into);
  world_.after(world_.delay(), *this, [=, this] {
    check_in_slab(load.into);
    if (weather_.failing_disk && world_.one_in(30)) return state_.load_ended(load.id, Error(Errc::io, "disk"));
    std::ranges::copy(value_of(load.copy), load.into.begin());
    state_.load_ended(load.id, {});
  });
}

void SimulatedWorker::carry_out(Batch& batch) {
  for (const auto& call : batch.calls) scribble_on(call.output);
  for (const auto output : batch.extra_outputs) scribble_on(output);
  const auto lane = batch.lane;
  for (const auto& call : batch.calls) {
    const auto& part = batch.plan->part;
    const bool uses_files = part.kernels[part.nodes()[call.node].item] == kernels()[std::size_t(TaskKind::file)];
    expect(uses_files == (lane >= kernel_lanes), "a task is on the wrong kind of lane");
    if (uses_files &&
        std::ranges::any_of(std::span(lanes_).first(kernel_lanes), [](auto& other) { return !other.empty(); })) {
      ++weather_.seen["files beside kernels"];
    }
  }
  lanes_[lane].push_back({std::move(batch)});
  if (lanes_[lane].size() == 1) world_.after(world_.delay(), *this, [=, this] { run_lane(lane); });
}

void SimulatedWorker::run_lane(Lane lane) {
  auto& [batch, next_call, scratch] = lanes_[lane].front();
  for (; next_call < batch.calls.size(); ++next_call) {
    const auto& call = batch.calls[next_call];
    const auto task = Task::of(batch.plan->part, call.node);
    if (batch.must_stop()) return end_batch(lane, Error(Errc::cancelled, "it was stopped"));
    if (task.temper == Temper::kills) return die();
    if (task.temper == Temper::throws) return end_batch(lane, Error(Errc::task_failed, "it threw"));
    if (!is_user_code(batch.plan->part.kernels[batch.plan->part.nodes()[call.node].item])) {
      scratch = call.scratch;
    } else if (task.scratch_bytes > 0 && !scratch) {
      return state_.scratch_wanted(lane, batch.id, task.scratch_bytes);
    }
    if (scratch) {
      expect(std::ssize(*scratch) == task.scratch_bytes, "the scratch is not the size that was asked for");
      check_in_slab(*scratch);
      scribble_on(*std::exchange(scratch, {}));
    }
    run_call(batch, call);
  }
  end_batch(lane, {});
}

void SimulatedWorker::run_call(const Batch& batch, const Batch::Call& call) {
  const auto inputs = batch.inputs_of(call);
  for (const auto input : inputs) {
    check_in_slab(input);
    expect(input.size() < 8 || std::ranges::count(input, scribble) < std::ssize(input),
           "a task reads what nobody wrote");
  }
  std::vector outputs{call.output};
  std::ranges::copy(batch.extra_outputs_of(call), std::back_inserter(outputs));
  if (outputs.size() > 1) ++weather_.seen["tasks with several outputs"];
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    check_in_slab(outputs[index]);
    Task::of(batch.plan->part, call.node).run(inputs, outputs[index], index);
  }
}

void SimulatedWorker::end_batch(Lane lane, const std::optional<Error>& error) {
  if (error) *lanes_[lane].front().batch.stopped = true;
  lanes_[lane].pop_front();
  state_.batch_ended(lane, error);
  if (!lanes_[lane].empty()) world_.after(world_.delay(), *this, [=, this] { run_lane(lane); });
}

void SimulatedWorker::carry_out(const GrantScratch& grant) {
  world_.after(world_.delay(), *this, [=, this] {
    if (!grant.memory) return end_batch(grant.lane, Error(Errc::task_failed, "it got no scratch"));
    lanes_[grant.lane].front().scratch = grant.memory;
    run_lane(grant.lane);
  });
}

void SimulatedWorker::carry_out(const SendChunk& send) {
  if (const auto* bytes = std::get_if<Bytes>(&send.chunk)) {
    check_in_slab(*bytes, !send.to_host);
    return world_.send_chunk(*this, send.link, send.asked_as, *bytes, ends(send.transfer));
  }
  ++weather_.seen["sends from spill"];
  world_.send_chunk(*this, send.link, send.asked_as, value_of(std::get<SpilledCopy>(send.chunk)), ends(send.transfer));
}

void SimulatedWorker::carry_out(const FetchChunk& fetch) {
  const auto* worker = std::get_if<WorkerId>(&fetch.holder);
  check_in_slab(fetch.into, true);
  world_.fetch(*this, worker != nullptr ? peers_.link_to(*worker) : std::get<LinkId>(fetch.holder), fetch.request,
               fetch.into, [=, this, done = ends(fetch.request.transfer)](TransferOutcome outcome) {
                 if (outcome != TransferOutcome::cut_off) return done(outcome);
                 state_.transfer_cut_off(fetch.request.transfer);
                 world_.after(world_.delay(), *this, [=] {
                   scribble_on(fetch.into);
                   done(outcome);
                 });
               });
}

TransferDone SimulatedWorker::ends(TransferId transfer) {
  return [this, transfer](TransferOutcome outcome) { state_.transfer_ended(transfer, outcome); };
}

}  // namespace shoal::simulation
