#include "worker/monitor/recorder.hpp"

#include "core/base/unfinished_span.hpp"
#include "core/os/log.hpp"
#include "device/cuda/nvtx.hpp"

namespace shoal {

void Recorder::Flow::change(int by, std::int64_t now_ns) {
  if (in_flight > 0) traffic.busy_ns += now_ns - counted_until_ns;
  counted_until_ns = now_ns;
  in_flight += by;
}

void Recorder::introduced(LinkId link, const std::string& peer) {
  auto& flow = flows_[peer];
  if (!flow) flow = std::make_shared<Flow>(Flow{{.to = peer}});
  flow_of_[link] = flow;
}

void Recorder::link_lost(LinkId link) {
  flow_of_.erase(link);
  introduced_to_.erase(link);
}

monitor::Sample Recorder::answer(monitor::Poll poll, const WorkerInfo& info, std::vector<monitor::TasksLeft> runs) {
  recording_ = poll.record;
  for (const auto& running : batches_.running()) {
    const auto span = unfinished_span(Activity::kernel, running.start_ns, clock_ns());
    if (recording_ && is_unfinished(span)) add(span, running.name());
  }
  for (const auto& [link, flow] : flow_of_) {
    flow->traffic.transports = network_.last_path(link);
  }
  const auto& memory = info.memory;
  monitor::Sample sample{.load = {memory.used_bytes, memory.limit_bytes.value_or(0), memory.spilled_host_bytes,
                                  memory.spilled_disk_bytes, info.tasks_run, memory.value_bytes},
                         .runs = std::move(runs),
                         .timeline = spans_.take()};
  for (const auto& [peer, flow] : flows_) {
    if (flow->traffic.size_bytes > 0) sample.traffic.emplace_back(flow->traffic).from = name_;
  }
  sample.clock_ns = clock_ns();
  return sample;
}

std::shared_ptr<BatchTimer> Recorder::batch_started(std::shared_ptr<const Batch> batch) {
  batches_.started(std::move(batch), clock_ns());
  return recording_ || profiler_attached() ? std::make_shared<BatchTimer>(recording_) : nullptr;
}

void Recorder::batch_ended(Lane lane, const BatchTimer* timer) {
  const auto end_ns = clock_ns();
  const auto ended = batches_.ended(lane, end_ns);
  if (timer != nullptr && !timer->launches().empty()) return add(*timer);
  // It failed, or began before anybody looked. Its time must not pass for idleness.
  if (recording_ && end_ns - ended.start_ns >= long_work_ns) {
    add({ended.start_ns, end_ns, 0, static_cast<std::uint32_t>(ended.batch->calls.size())}, ended.name());
  }
}

void Recorder::add(const BatchTimer& timer) {
  try {
    for (const auto& launch : timer.launches()) {
      const auto [start_ns, end_ns] = launch.lap->times();
      add({start_ns, end_ns, launch.span.size_bytes, launch.span.tasks}, launch.name);
    }
  } catch (const Error& error) {
    logging::warning("{}", error.what());
  }
}

void Recorder::add(const Span& span, std::string_view name) {
  if (recording_) spans_.add(span, name_, name);
}

Recorder::Stop Recorder::start(Activity activity, const char* name, std::int64_t size_bytes) {
  if (!recording_) return [] {};
  return [=, this, start_ns = clock_ns()] { add({start_ns, clock_ns(), size_bytes, 0, activity}, name); };
}

// The sender times a transfer, since the receiver also waits for the chunk to be made.
TransferDone Recorder::sending(LinkId link, std::int64_t size_bytes, TransferDone done) {
  const auto found = flow_of_.find(link);
  if (found == flow_of_.end() && !recording_) return done;
  const auto flow = found != flow_of_.end() ? found->second : std::make_shared<Flow>(Flow{{.to = "a client"}});
  const auto start_ns = clock_ns();
  flow->change(1, start_ns);
  return [=, this, done = std::move(done)](TransferOutcome outcome) {
    const auto end_ns = clock_ns();
    flow->change(-1, end_ns);
    if (outcome == TransferOutcome::done) {
      flow->traffic.size_bytes += size_bytes;
      if (recording_) add({start_ns, end_ns, size_bytes, 0, Activity::transfer}, "to " + flow->traffic.to);
    }
    done(outcome);
  };
}

void Recorder::introduce(LinkId link) {
  if (link != 0 && introduced_to_.insert(link).second)
    network_.send(link, msg::Monitor{.body = monitor::Introduce{name_}});
}

}  // namespace shoal
