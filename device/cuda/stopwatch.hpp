#pragma once

#include "device/cuda/check.hpp"
#include "device/lap.hpp"

#include <memory>

namespace shoal::cuda {

// Times work on a stream with events. It makes no CUDA call until it is first started.
class Stopwatch {
 public:
  std::shared_ptr<Lap> start(cudaStream_t stream);
  // Call this between preparing kernels and launching them, so that a lap which they begin leaves out the compiler.
  void launching();

 private:
  struct Anchor;
  class EventLap;

  std::unique_ptr<CUstream_st, Destroy<cudaStreamDestroy>> idle_stream_;
  std::shared_ptr<const Anchor> anchor_;
  std::weak_ptr<EventLap> unlaunched_;
};

}  // namespace shoal::cuda
