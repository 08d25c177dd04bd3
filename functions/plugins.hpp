#pragma once

#include "functions/block_frame.hpp"
#include "functions/registry.hpp"
#include "functions/this_worker.hpp"

#include <mutex>

namespace shoal {

// A worker's libraries of user functions. Any thread may use it. A library is never unloaded, but one that has been
// rebuilt is loaded again, beside its earlier builds.
class Plugins {
 public:
  // An embedded worker loads whatever library a function names. Any other loads only those that it is told to.
  explicit Plugins(bool loads_named) : loads_named_(loads_named) {}

  // Remembers a library, to load when a call needs a function that is not there yet. It never waits for a load.
  void add(const std::string& path);
  // Loads one now, and remembers it. Throws Errc::unavailable with the loader's reason.
  void load(const std::string& path);

  // Throws Errc::unavailable for a function that is missing, Errc::version_mismatch for one
  // of another signature or build, and Errc::task_failed if it throws or, on a GPU, leaves a CUDA error behind.
  detail::Returned call(const FunctionRef& function, detail::ValueReader arguments, bool on_gpu);
  // The same for a block function, whose lack of scratch is Errc::out_of_memory.
  void call(const FunctionRef& function, detail::ValueReader arguments, detail::BlockFrame& frame);

 private:
  detail::Callable resolve(const FunctionRef& function);

  bool loads_named_;
  std::mutex paths_mutex_;
  std::vector<std::string> paths_;
};

}  // namespace shoal
