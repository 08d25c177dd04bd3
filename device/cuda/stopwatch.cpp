#include "device/cuda/stopwatch.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace shoal::cuda {
namespace {

// CUDA gives the time between two events as a float, which is coarse for distant ones, and the two clocks drift.
constexpr std::int64_t max_anchor_age_ns = 1'000'000'000;

class TimedEvent {
 public:
  explicit TimedEvent(cudaStream_t stream) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "create an event");
    event_.reset(event);
    record(stream);
  }

  void record(cudaStream_t stream) const { check(cudaEventRecord(event_.get(), stream), "record an event"); }
  void wait() const { check(cudaEventSynchronize(event_.get()), "wait for an event"); }
  std::int64_t ns_since(const TimedEvent& earlier) const {
    float ms = 0;
    check(cudaEventElapsedTime(&ms, earlier.event_.get(), event_.get()), "time a kernel");
    return std::llround(static_cast<double>(ms) * 1e6);
  }

 private:
  std::unique_ptr<CUevent_st, Destroy<cudaEventDestroy>> event_;
};

}  // namespace

// One moment on both the GPU's clock and the host's.
struct Stopwatch::Anchor {
  explicit Anchor(cudaStream_t idle_stream) : event(idle_stream) {
    event.wait();
    host_ns = clock_ns();
  }

  TimedEvent event;
  std::int64_t host_ns = 0;
};

class Stopwatch::EventLap final : public Lap {
 public:
  EventLap(std::shared_ptr<const Anchor> anchor, cudaStream_t stream)
      : anchor_(std::move(anchor)), stream_(stream), start_(stream) {}

  void restart() const {
    if (!end_) start_.record(stream_);
  }
  void stop() override { end_.emplace(stream_); }
  Times times() const override {
    const auto start_ns = anchor_->host_ns + start_.ns_since(anchor_->event);
    return {start_ns, start_ns + std::max<std::int64_t>(end_.value().ns_since(start_), 0)};
  }

 private:
  std::shared_ptr<const Anchor> anchor_;
  cudaStream_t stream_;
  TimedEvent start_;
  std::optional<TimedEvent> end_;
};

std::shared_ptr<Lap> Stopwatch::start(cudaStream_t stream) {
  if (!idle_stream_) {
    cudaStream_t idle = nullptr;
    check(cudaStreamCreateWithFlags(&idle, cudaStreamNonBlocking), "create a stream");
    idle_stream_.reset(idle);
  }
  if (!anchor_ || clock_ns() - anchor_->host_ns > max_anchor_age_ns) {
    anchor_ = std::make_shared<Anchor>(idle_stream_.get());
  }
  auto lap = std::make_shared<EventLap>(anchor_, stream);
  unlaunched_ = lap;
  return lap;
}

void Stopwatch::launching() {
  if (const auto lap = std::exchange(unlaunched_, {}).lock()) lap->restart();
}

}  // namespace shoal::cuda
